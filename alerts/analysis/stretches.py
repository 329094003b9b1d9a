"""Runs the detector on as little of each changed series as gives the whole history's answer."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Q
from django.utils import timezone

from alerts.detection import Change, Detection, History, Settings, detect, reach
from alerts.models import Alert, SeriesProfile, Standing
from alerts.rules import load_rules, settings_for
from ingest.arrays import Ints
from ingest.histories import Points, load_points, machine_numbers
from ingest.lineage import OFF_BRANCH, Lineage
from ingest.models import Series
from ingest.pending import THE_END

SPARE_PUSHES = 20  # In a window, since a series need not have run equally often at all times.


@dataclass
class Stretch:
    """A part of a series' history, or all of it, and what the detector found there."""

    series: Series
    settings: Settings
    reach: int | None
    points: Points
    has_start: bool
    has_end: bool
    pushes: Ints = field(init=False)  # The rank of each push that has a point.
    # The ranks between which the changes found here stand for those of the whole history.
    trusted_from: int = 0
    trusted_to: int = THE_END
    detection: Detection = field(init=False)

    def __post_init__(self) -> None:
        ranks = self.points.ranks
        self.pushes = ranks[np.diff(ranks, prepend=OFF_BRANCH) != 0]

    def push_number(self, rank: int) -> int:
        """How many of the stretch's pushes come before a rank."""
        return int(self.pushes.searchsorted(rank))

    def is_trusted(self, rank: int) -> bool:
        return self.trusted_from <= rank <= self.trusted_to

    @property
    def changes(self) -> list[Change]:
        """Without those in inherited points, which are the upstream's to report."""
        points = self.points
        return [
            change
            for change in self.detection.changes
            if change.end >= points.inherited and self.is_trusted(points.ranks[change.end])
        ]

    @property
    def next_window_start(self) -> int | None:
        """The rank from which to load for the next new point."""
        if self.reach is not None and len(self.pushes) > (length := _window_pushes(self.reach)):
            return int(self.pushes[-length])
        return None if self.has_start else int(self.pushes[0])


def detect_changed(lineage: Lineage, changed: Mapping[int, tuple[int, int]]) -> list[Stretch]:
    """Analyses series of one branch, each of which has changed between two indexes."""
    branch, detector, length = lineage.branch, lineage.branch.project.detector, len(lineage.revision_ids)
    rules = load_rules(branch.project)
    unpaused = Series.objects.filter(id__any=changed).exclude(profile__paused_until__gt=timezone.now())
    series = list(unpaused.order_by("id"))  # New alerts are numbered in this order.
    settings = {each.id: settings_for(each, branch.name, rules) for each in series}
    reaches = {id: reach(detector, settings[id]) for id in settings}

    def load(windows: dict[int, range]) -> list[Stretch]:
        if not (some := [each for each in series if each.id in windows]):
            return []
        starts, stops = {id: windows[id].start for id in windows}, {id: windows[id].stop for id in windows}
        points = load_points(lineage, some, starts, stop_ranks=stops)
        return [
            Stretch(it, settings[it.id], reaches[it.id], points[it.id], not starts[it.id], stops[it.id] == length)
            for it in some
        ]

    ranks = {id: (changed[id][0] + lineage.inherited, changed[id][1] + lineage.inherited) for id in settings}
    parts = [part for part in load(_windows(lineage, ranks, reaches)) if _set_trust(part, *ranks[part.series.id])]
    _detect(parts, detector)
    drifts = _stored_drifts(lineage, parts)
    parts = [part for part in parts if not _may_cut_a_drift(part, drifts[part.series.id])]
    wholes = load(dict.fromkeys(settings.keys() - {part.series.id for part in parts}, range(length)))
    _detect(wholes, detector)
    return parts + wholes


def _windows(lineage: Lineage, changed: dict[int, tuple[int, int]], reaches: dict[int, int | None]) -> dict[int, range]:
    """The ranks around each change that should hold enough pushes, going by how often the series has run lately."""
    length, windows = len(lineage.revision_ids), {}
    profiles = SeriesProfile.objects.filter(series__any=changed)
    stored = {row[0]: row[1:] for row in profiles.values_list("series_id", "window_start_id", "last_revision_id")}
    for id, (first, last) in changed.items():
        if (pushes := reaches[id]) is None:
            continue
        if id not in stored:  # It may yet have a long past, on the upstream.
            window = range(max(0, first - _window_pushes(pushes)), length)
        else:
            start, end = map(lineage.rank, stored[id])
            if OFF_BRANCH in (start, end):
                continue
            width = end - start
            window = range(max(0, min(first, end) - width), last + width + 1 if last + width < end else length)
        if window != range(length):
            windows[id] = window
    return windows


def _window_pushes(reach: int) -> int:
    return 2 * reach + SPARE_PUSHES


def _set_trust(part: Stretch, first_changed: int, last_changed: int) -> bool:
    """Returns whether the part reaches far enough to both sides of the changed ranks."""
    assert part.reach is not None
    if not part.has_start:
        if (first := part.push_number(first_changed)) < 2 * part.reach:
            return False
        part.trusted_from = int(part.pushes[first - part.reach])
    if not part.has_end:
        if (after := part.push_number(last_changed + 1)) + 2 * part.reach >= len(part.pushes):
            return False
        part.trusted_to = int(part.pushes[after + part.reach - 1])
    return True


def _stored_drifts(lineage: Lineage, parts: list[Stretch]) -> dict[int, list[tuple[int, int]]]:
    """By series, the first and last rank of each. A part that holds only a piece of one may not see it at all."""
    drifts = defaultdict(list)
    if parts:
        alerts = Alert.objects.filter(series__any=[part.series.id for part in parts], standing=Standing.DETECTED)
        alerts = alerts.filter(Q(kind="drift") | Q(pinned=True))  # Pinning one makes it a step.
        for series_id, start, end in alerts.values_list("series_id", "found_start_id", "found_end_id"):
            drifts[series_id].append((lineage.rank(start), lineage.rank(end)))
    return drifts


def _may_cut_a_drift(part: Stretch, stored: list[tuple[int, int]]) -> bool:
    ranks = part.points.ranks
    found = [(ranks[each.start], ranks[each.end]) for each in part.detection.changes if each.kind == "drift"]
    return any(
        start < part.trusted_from <= end or (start <= part.pushes[-1] and end > part.trusted_to)
        for start, end in stored + found
    )


def _detect(stretches: list[Stretch], detector: str) -> None:
    if not stretches:
        return
    runs = [stretch.points.runs for stretch in stretches]
    machines = np.split(machine_numbers(np.concatenate(runs)), np.cumsum([len(each) for each in runs])[:-1])
    histories = [
        History(stretch.points.values, stretch.points.ranks, numbers, stretch.settings, is_tail=not stretch.has_start)
        for stretch, numbers in zip(stretches, machines, strict=True)
    ]
    for stretch, detection in zip(stretches, detect(histories, detector), strict=True):
        stretch.detection = detection
