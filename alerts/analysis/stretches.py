"""Runs the detector on as little of each changed series as gives the whole history's answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from alerts.detection import Change, Detection, History, Settings, detect, reach
from alerts.models import SeriesProfile
from alerts.rules import load_rules, settings_for
from ingest.histories import Points, load_points, machine_numbers
from ingest.lineage import OFF_BRANCH, Ints, Lineage
from ingest.models import Series

SPARE_PUSHES = 20  # In a window, since a series need not have run equally often at all times.


@dataclass
class Stretch:
    """The end of a series' history, or all of it, and what the detector found there."""

    series: Series
    settings: Settings
    reach: int | None
    points: Points
    is_whole: bool
    pushes: Ints = field(init=False)  # The rank of each push that has a point.
    trusted_from: int = 0  # The rank from which the changes found here stand for those of the whole history.
    detection: Detection = field(init=False)

    def __post_init__(self) -> None:
        ranks = self.points.ranks
        self.pushes = ranks[np.diff(ranks, prepend=OFF_BRANCH) != 0]

    def push_number(self, rank: int) -> int:
        """How many of the stretch's pushes come before a rank."""
        return int(self.pushes.searchsorted(rank))

    @property
    def changes(self) -> list[Change]:
        """Without those in inherited points, which are the upstream's to report."""
        points = self.points
        return [
            change
            for change in self.detection.changes
            if change.end >= points.inherited and points.ranks[change.end] >= self.trusted_from
        ]

    @property
    def next_window_start(self) -> int | None:
        """The rank from which to load for the next new point."""
        if self.reach is not None and len(self.pushes) > (length := 2 * self.reach + SPARE_PUSHES):
            return int(self.pushes[-length])
        return None if self.is_whole else int(self.pushes[0])


def detect_changed(lineage: Lineage, from_indexes: Mapping[int, int], series_ids: Sequence[int]) -> list[Stretch]:
    """Analyses series of one branch, each of which has changed from its entry in `from_indexes` on."""
    branch, detector = lineage.branch, lineage.branch.project.detector
    rules = load_rules(branch.project)
    series = list(Series.objects.filter(id__any=series_ids))
    settings = {each.id: settings_for(each, branch.name, rules) for each in series}

    def load(some: list[Series], starts: dict[int, int]) -> list[Stretch]:
        points = load_points(lineage, some, starts) if some else {}
        return [
            Stretch(each, settings[each.id], reach(detector, settings[each.id]), points[each.id], not starts)
            for each in some
        ]

    changed = {id: from_indexes[id] + lineage.inherited for id in series_ids if from_indexes[id]}
    starts = _window_starts(lineage, changed)
    tails = load([each for each in series if each.id in starts], starts)
    tails = [tail for tail in tails if _set_trust(tail, changed[tail.series.id])]
    _detect(tails, detector)
    tails = [tail for tail in tails if not _may_cut_a_drift(tail)]
    done = {tail.series.id for tail in tails}
    wholes = load([each for each in series if each.id not in done], {})
    _detect(wholes, detector)
    return tails + wholes


def _window_starts(lineage: Lineage, changed_ranks: dict[int, int]) -> dict[int, int]:
    """The stored windows suit a new point. For a late one, they start as much earlier as it is late."""
    profiles = SeriesProfile.objects.filter(series__any=changed_ranks)
    starts = {
        series_id: lineage.rank(start) - max(0, lineage.rank(last) - changed_ranks[series_id])
        for series_id, start, last in profiles.values_list("series_id", "window_start_id", "last_revision_id")
    }
    return {series_id: start for series_id, start in starts.items() if start > 0}


def _set_trust(tail: Stretch, changed_rank: int) -> bool:
    """Returns whether the tail reaches back far enough from the first changed push."""
    changed = tail.push_number(changed_rank)
    if tail.reach is None or changed < 2 * tail.reach:
        return False
    tail.trusted_from = int(tail.pushes[changed - tail.reach])
    return True


def _may_cut_a_drift(tail: Stretch) -> bool:
    assert tail.reach is not None
    drifts = (change for change in tail.changes if change.kind == "drift")
    return any(tail.push_number(tail.points.ranks[drift.start]) < tail.reach for drift in drifts)


def _detect(stretches: list[Stretch], detector: str) -> None:
    if not stretches:
        return
    runs = [stretch.points.runs for stretch in stretches]
    machines = np.split(machine_numbers(np.concatenate(runs)), np.cumsum([len(each) for each in runs])[:-1])
    histories = [
        History(stretch.points.values, stretch.points.ranks, numbers, stretch.settings, is_tail=not stretch.is_whole)
        for stretch, numbers in zip(stretches, machines, strict=True)
    ]
    for stretch, detection in zip(stretches, detect(histories, detector), strict=True):
        stretch.detection = detection
