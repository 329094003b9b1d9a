"""How each benchmark's level at the end of a release differs from the previous release's.

It compares measured levels instead of adding up alerts, so creep below every threshold shows too.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from statistics import fmean, median
from typing import NamedTuple

from django.db.models import F

from alerts.detection.model import percent_change
from alerts.models import Alert, AlertStatus
from alerts.releases.ancestry import Ancestry, load_ancestry
from alerts.rules import load_rules, settings_for
from alerts.wording import signed
from ingest.formats import units
from ingest.histories import load_points
from ingest.lineage import Lineage
from ingest.models import Branch, Series

POINTS_PER_LEVEL = 10
COMMITS_BACK = (12, 100, 2**31)  # Most series have enough points in the first, so only the others load more.
ERRORS_TO_COUNT = 3 * 1.2533  # Three standard errors of a median, as there may be thousands of series.
SMALLEST_PERCENT = 1.0


class Level(NamedTuple):
    series: Series
    value: float
    points: int
    last_run: int


class Contents(NamedTuple):
    series: list[Series]  # With their `noise`.
    changes: list[tuple[int, int]]  # A series' key, and a revision at which it changed.


class Difference(NamedTuple):
    series: Series
    before: float
    after: float
    percent: float | None
    is_worse: bool
    verdict: str  # "worse", "better", "same", or "unmeasured" when no result has come since the previous release.

    @property
    def change(self) -> str:
        return signed(self.after - self.before, self.before, self.series.unit)

    @property
    def size(self) -> float:
        return math.inf if self.percent is None else abs(self.percent)


def net_change(ancestry: Ancestry) -> list[Difference]:
    """One for each series that both releases have: the worst first, the best last. Empty for a first release."""
    if ancestry.previous is None:
        return []
    contents_of = cache(_load_contents)  # The two releases mostly come from the same branches.
    old, new = (_levels(each, contents_of) for each in (load_ancestry(ancestry.previous), ancestry))
    rules, branch = load_rules(ancestry.release.project), ancestry.release.branch.name
    differences = [
        _compare(old[key], level, settings_for(level.series, branch, rules).lower_is_better)
        for key, level in new.items()
        if key in old
    ]
    return sorted(differences, key=lambda each: (-each.size if each.is_worse else each.size, each.series.id))


def overall_percent(differences: list[Difference]) -> float | None:
    """The geometric mean of the changes, positive for worse."""
    logarithms = [
        abs(math.log(each.after) - math.log(each.before)) * (1 if each.is_worse else -1)
        for each in differences
        if each.before > 0 and each.after > 0 and each.verdict != "unmeasured"
    ]
    return 100 * math.expm1(min(fmean(logarithms), 700)) if logarithms else None


def _compare(old: Level, new: Level, lower_is_better: bool) -> Difference:
    before = old.value * units.factor(old.series.unit, new.series.unit)
    percent, is_worse = percent_change(before, new.value), (new.value > before) == lower_is_better
    margin = ERRORS_TO_COUNT * (getattr(new.series, "noise", 0) or 0) * math.sqrt(1 / old.points + 1 / new.points)
    if old.last_run == new.last_run:
        verdict = "unmeasured"
    elif abs(new.value - before) <= margin or (percent is not None and abs(percent) < SMALLEST_PERCENT):
        verdict = "same"
    else:
        verdict = "worse" if is_worse else "better"
    return Difference(new.series, before, new.value, percent, is_worse, verdict)


def _load_contents(branch: Branch) -> Contents:
    series = Series.objects.filter(branch=branch, retired=False).annotate(noise=F("profile__noise"))
    alerts = Alert.objects.live().filter(summary__branch=branch).exclude(status=AlertStatus.INVALID)
    return Contents(list(series), list(alerts.values_list("series__key", "revision_id")))


def _levels(ancestry: Ancestry, contents_of: Callable[[Branch], Contents]) -> dict[int, Level]:
    """By series key: the median of its last points since its last change, on the nearest branch that has any."""
    ids, levels = ancestry.lineage.revision_ids, {}
    changed_at: dict[int, int] = defaultdict(int)
    for key, revision_id in (change for branch in ancestry.branches for change in contents_of(branch).changes):
        changed_at[key] = max(changed_at[key], ancestry.lineage.rank(revision_id))
    for branch in ancestry.branches:
        lineage = Lineage(branch, ids)
        wanting = [each for each in contents_of(branch).series if each.key not in levels]
        end = int(lineage.ranks(list(branch.runs.values_list("revision", flat=True).distinct())).max(initial=0)) + 1
        for earliest in (max(0, end - count) for count in COMMITS_BACK):
            starts = {each.id: max(earliest, changed_at[each.key]) for each in wanting}
            loaded = load_points(lineage, wanting, starts, with_upstream=False) if wanting else {}
            for each in wanting:
                if len(points := loaded[each.id]):
                    values = points.values[-POINTS_PER_LEVEL:].tolist()
                    levels[each.key] = Level(each, median(values), len(values), int(points.runs[-1]))
            wanting = [e for e in wanting if len(loaded[e.id]) < POINTS_PER_LEVEL and changed_at[e.key] < earliest]
    return levels
