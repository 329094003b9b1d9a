"""The result of comparing two revisions."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from abtests.comparing.places import Place
from abtests.stats.against_history import Judgement
from abtests.stats.gates import Outcome
from alerts.detection.model import Threshold, percent_change
from alerts.detection.thresholds import passes
from ingest.models import Series

# In the order of a report, with the words for each.
VERDICTS = {
    "worse": "worse",
    "inconclusive": "cannot tell",
    "incomparable": "not comparable",
    "missing": "missing",
    "same": "same",
    "better": "better",
    "new": "new",
    "off": "not judged",
}
DEFAULT_THRESHOLD = Threshold()
RANKS = {verdict: rank for rank, verdict in enumerate(VERDICTS)}


class FileRuns(NamedTuple):
    """A benchmark's results in the files of a base that was measured in the change's own job. It is kept as JSON."""

    key: int
    name: str
    metric: str
    unit: str
    machine: str
    values: list[float]
    samples: list[float]


@dataclass(slots=True)
class Row:
    """One series on one machine model. Amounts are in the unit of `series`."""

    series: Series  # The base's, if it has one.
    verdict: str
    base_values: Sequence[float] = ()
    new_values: Sequence[float] = ()
    base_id: int | None = None  # The revision that the base's values are of, unless they come from a file.
    machine: str = ""
    lower_is_better: bool = True
    threshold: Threshold = DEFAULT_THRESHOLD
    new_series_id: int | None = None
    base: float | None = None  # Medians.
    new: float | None = None
    judgement: Judgement | None = None
    note: str = ""  # Each {} in it stands for one of `named`, which are users' text.
    named: tuple[str, ...] = ()
    is_gap: bool = False  # It should have been judged and could not be, so a check cannot pass.
    same_job: bool = False
    rerun_id: int | None = None  # The paired rerun that the numbers come from.
    pairs: int = 0

    @property
    def percent(self) -> float | None:
        return None if self.base is None or self.new is None else percent_change(self.base, self.new)

    @property
    def is_suspect(self) -> bool:
        """It is undecided, though worse by more than its threshold and its usual noise explain."""
        found = self.judgement
        if self.verdict != "inconclusive" or not found or self.worsening <= 0:
            return False
        return passes(self.threshold, found.base, found.new) and found.doubt != "noise"

    @property
    def worsening(self) -> float:
        """The change in percent, signed so that more is worse; infinite for a change from zero."""
        if self.base is None or self.new is None or self.base == self.new:
            return 0.0
        rise = (self.new - self.base) / abs(self.base) if self.base else math.copysign(math.inf, self.new)
        return 100 * (rise if self.lower_is_better else -rise)


def worst_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (RANKS[row.verdict], not row.is_suspect, -row.worsening, row.series.name))


@dataclass(frozen=True)
class Report:
    new: Place
    base: Place | None
    rows: list[Row]  # Worst first.
    revisions: dict[int, str] = field(default_factory=dict)  # The names of the rows' bases, by id.
    strict: bool = False
    unmeasured_base: str = ""  # The real base, if `base` only stands in for it.

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter(row.verdict for row in self.rows)
        return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}

    @property
    def is_empty(self) -> bool:
        return self.counts.keys() <= {"missing", "new", "off"}

    @cached_property
    def gaps(self) -> list[Row]:
        return [row for row in self.rows if row.is_gap or (self.strict and row.verdict == "inconclusive")]

    @cached_property
    def suspects(self) -> int:
        return sum(row.is_suspect for row in self.rows)

    @cached_property
    def has_variants(self) -> bool:
        return len({(row.series.platform, row.series.options) for row in self.rows}) > 1

    @cached_property
    def has_machines(self) -> bool:
        """Whether the new revision ran on several machine models."""
        return len({row.machine for row in self.rows if row.new_values}) > 1

    @property
    def outcome(self) -> Outcome:
        return "fail" if "worse" in self.counts else "cannot_tell" if self.gaps or self.is_empty else "pass"

    def base_name(self, row: Row) -> str | None:
        return self.revisions.get(row.base_id or 0)
