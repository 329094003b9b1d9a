"""Sheriff's own detector: scan everything cheaply, then look closely at a window around each suspect run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alerts.detection import drifts, modes, steps
from alerts.detection.model import Change, Detection, History
from alerts.detection.profiles import profiles
from alerts.detection.scan import COVER, suspects
from alerts.detection.window import Window

BACK, FORE = 96, 40  # Pushes in a window before and after its suspect.
RUNS_PER_PUSH = 3  # A window with more on average holds fewer pushes, which bounds its cost.
LATE = 24  # Runs by which the scan may notice a step late.
BEYOND_DOUBT = 2.0  # Times the least evidence: such a step stands even within a slope.
BATCH = 64  # Histories scanned at once: their arrays then stay in the processor's cache.


class Sighting(NamedTuple):
    """What one window shows."""

    steps: list[steps.Step]
    slopes: list[drifts.Slope]


def detect(histories: Sequence[History]) -> list[Detection]:
    changes = []
    for first in range(0, len(histories), BATCH):
        batch = histories[first : first + BATCH]
        for history, runs in zip(batch, suspects(batch), strict=True):
            changes.append(_Analysis(history).changes_around(runs) if runs else [])
    return list(map(Detection, changes, profiles(histories, changes)))


def follow(history: History) -> Iterator[tuple[int, list[Change]]]:
    """A window is looked at again only while it grows. Nothing else can alter a verdict, so this shortcut is exact."""
    analysis = _Analysis(history)
    growing: dict[int, list[tuple[int, int, int]]] = {}
    for run in suspects([history])[0]:
        first, stop = analysis.bounds(run)
        for known in analysis.push_starts[analysis.ranks[run] + 1 : analysis.ranks[stop - 1] + 2].tolist():
            growing.setdefault(known, []).append((run, first, min(stop, known)))
    sightings: dict[int, Sighting] = {}
    for known, windows in sorted(growing.items()):
        seen = {run: analysis.look(run, first, stop) for run, first, stop in windows}
        if any(sighting != sightings.get(run, ([], [])) for run, sighting in seen.items()):
            sightings |= seen
            yield known, analysis.combine(list(sightings.values()))


class _Analysis:
    def __init__(self, history: History) -> None:
        self.history = history
        new_push = np.ones(len(history.pushes) + 1, bool)
        new_push[1:-1] = history.pushes[1:] != history.pushes[:-1]
        self.ranks, self.push_starts = new_push.cumsum() - 1, np.flatnonzero(new_push)
        self._measured: dict[tuple[drifts.Slope, tuple[Change, ...]], Change | None] = {}

    def changes_around(self, runs: list[int]) -> list[Change]:
        return self.combine([self.look(run, *self.bounds(run)) for run in runs])

    def bounds(self, run: int) -> tuple[int, int]:
        rank, starts = int(self.ranks[run]), self.push_starts
        first, stop = int(starts[max(0, rank - BACK)]), int(starts[min(len(starts) - 1, rank + FORE + 1)])
        return max(first, run - RUNS_PER_PUSH * BACK), min(stop, run + RUNS_PER_PUSH * FORE)

    def look(self, run: int, first: int, stop: int) -> Sighting:
        window = Window(self.history, first, stop)
        edges = window.edges()
        slopes, borders = drifts.split(window, edges) if len(edges) > 2 else ([], [])
        near = (border for border in borders if run - LATE <= window.runs[edges[border]] <= run + COVER)
        found = [step for at in near if (step := steps.judge(window, *edges[at - 1 : at + 2]))]
        return Sighting(found if found or slopes else modes.find(window, run - LATE, run + COVER), slopes)

    def combine(self, sightings: list[Sighting]) -> list[Change]:
        slopes = [slope for sighting in sightings for slope in sighting.slopes]
        seen = steps.distinct([step for sighting in sightings for step in sighting.steps])
        found = [step.change for step in seen if not any(_explains(slope, step) for slope in slopes)]
        gradual = [drift for slope in drifts.join(slopes) if (drift := self._measure(slope, found))]
        return sorted(found + gradual, key=lambda change: (change.end, change.start))

    def _measure(self, slope: drifts.Slope, found: list[Change]) -> Change | None:
        near = (step for step in found if slope.start - drifts.SLACK < step.likeliest <= slope.end + drifts.SLACK)
        key = slope, tuple(near)
        if key not in self._measured:
            self._measured[key] = drifts.measure(self.history, *key)
        return self._measured[key]


def _explains(slope: drifts.Slope, step: steps.Step) -> bool:
    """A window that saw more of a slope outweighs one that took a part of it for a step."""
    change = step.change
    inside = slope.start + 2 < change.likeliest < slope.end - 1 and slope.rises == (change.after > change.before)
    return inside and step.evidence < BEYOND_DOUBT * steps.LEAST_EVIDENCE
