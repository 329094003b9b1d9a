"""A judged benchmark with the values behind it: what gates and reports work from."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from abtests.stats.verdicts import Change

SEVERITY = {"worse": 0, "inconclusive": 1, "same": 2, "better": 3}


class Comparison(NamedTuple):
    arm: str
    name: str
    metric: str
    unit: str
    lower_is_better: bool
    base: Sequence[float]  # When paired, only the complete pairs, in step with `new`.
    new: Sequence[float]
    change: Change

    @property
    def label(self) -> str:
        return f"{self.name} {self.metric}".strip()

    @property
    def base_median(self) -> float | None:
        return median(self.base) if self.base else None

    @property
    def new_median(self) -> float | None:
        return median(self.new) if self.new else None

    @property
    def worsening(self) -> float:
        """The change in percent, signed so that more is worse; infinite for a change from zero."""
        percent = self.change.percent
        if percent is None:
            rise = sum(self.new) / len(self.new) - sum(self.base) / len(self.base) if self.change.pairs else 0
            percent = math.copysign(math.inf, rise) if rise else 0.0
        return percent if self.lower_is_better else -percent

    @property
    def could_hide(self) -> float | None:
        """The largest worsening inside the interval, in percent. Negative if all of the interval is a gain."""
        if self.change.low is None or self.change.high is None:
            return None
        return self.change.high if self.lower_is_better else -self.change.low


def worst_first(comparisons: Sequence[Comparison]) -> list[Comparison]:
    return sorted(comparisons, key=lambda item: (SEVERITY[item.change.verdict], -item.worsening))
