"""Sheriff's own detector: scan everything cheaply, then look closely at a window around each suspect run."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from alerts.detection import drifts, modes, steps, trends
from alerts.detection.model import Change, Detection, History, Settings
from alerts.detection.profiles import profiles
from alerts.detection.scan import COVER, suspects
from alerts.detection.window import Window

BACK, FORE = 96, 40  # Pushes in a window before and after its suspect.
FAR_BACK = 128  # Pushes before it in which a slow slope is sought. More would exceed `reach`.
RUNS_PER_PUSH = 3  # A window with more on average holds fewer pushes, which bounds its cost.
LATE, EARLY = 16, COVER + 4  # Runs before and after a suspect in which its step may lie.
BATCH = 32  # Histories scanned at once: their arrays then stay in the processor's cache.
BATCH_RUNS = 12_000  # More of them fit if they are short.


class Sighting(NamedTuple):
    """What one window shows."""

    steps: list[steps.Step]
    slopes: list[drifts.Slope]

    def moved(self, runs: int) -> "Sighting":
        return Sighting([step.moved(runs) for step in self.steps], [slope.moved(runs) for slope in self.slopes])


@lru_cache(maxsize=1 << 15)
def remembered(content: bytes, suspect: int, settings: Settings) -> list[tuple[Sighting, int]]:
    """A place for what a window showed, and the run that its suspect then was. Empty at first."""
    return []


def detect(histories: Sequence[History]) -> list[Detection]:
    changes = []
    runs_in_all = sum(len(history.values) for history in histories)
    size = max(BATCH, BATCH_RUNS * len(histories) // (runs_in_all + 1))
    for first in range(0, len(histories), size):
        batch = histories[first : first + size]
        for history, runs in zip(batch, suspects(batch), strict=True):
            changes.append(_Analysis(history).changes_around(runs) if runs else [])
    return list(map(Detection, changes, profiles(histories, changes)))


def follow(history: History) -> Iterator[tuple[int, list[Change]]]:
    """A window is looked at again only while it grows. Nothing else can alter a verdict, so this shortcut is exact."""
    analysis = _Analysis(history)
    growing: dict[int, list[tuple[int, int, int]]] = {}
    for run in suspects([history])[0]:
        first, stop = analysis.bounds(run)
        for known in analysis.push_starts[analysis.rank(run) + 1 : analysis.rank(stop - 1) + 2].tolist():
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
        self.new_push = np.concatenate([[True], history.pushes[1:] != history.pushes[:-1], [True]])
        self.push_starts = self.new_push.nonzero()[0]
        self._measured: dict[tuple[drifts.Slope, tuple[Change, ...]], Change | None] = {}

    def changes_around(self, runs: list[int]) -> list[Change]:
        if self.history.is_tail:
            # These windows are cut short, anew at each upload, and bear only on changes within reach of the cut.
            runs = [run for run in runs if self.rank(run) >= FAR_BACK]
        return self.combine([self._recall(run, *self.bounds(run)) for run in runs])

    def _recall(self, run: int, first: int, stop: int) -> Sighting:
        """As `look`. Each upload brings the same old suspects again, so what a complete window showed is kept."""
        history = self.history
        if stop == len(history.values):
            return self.look(run, first, stop)
        columns = history.values, self.new_push, history.machines
        content = sha256(b"".join(column[first:stop].tobytes() for column in columns)).digest()
        if not (kept := remembered(content, run - first, history.settings)):
            kept.append((self.look(run, first, stop), run))
        sighting, seen_at = kept[0]
        return sighting if seen_at == run else sighting.moved(run - seen_at)

    def rank(self, run: int) -> int:
        return int(self.push_starts.searchsorted(run, "right")) - 1

    def bounds(self, run: int, back: int = FAR_BACK) -> tuple[int, int]:
        """The runs that a look at a suspect may read."""
        rank, starts = self.rank(run), self.push_starts
        first, stop = int(starts[max(0, rank - back)]), int(starts[min(len(starts) - 1, rank + FORE + 1)])
        return max(first, run - RUNS_PER_PUSH * back), min(stop, run + RUNS_PER_PUSH * FORE)

    def look(self, run: int, first: int, stop: int) -> Sighting:
        window = Window(self.history, self.bounds(run, BACK)[0], stop)
        near = range(*window.runs.searchsorted([run - LATE, run + EARLY + 1]).tolist())
        edges = window.edges()
        slopes, borders = drifts.split(window, edges, near)
        found = steps.find(window, edges, borders)
        if not found and not slopes:
            found = modes.find(window, near)
        # A trend waits for the whole window: it is in no hurry, and would come and go while that fills.
        is_whole = stop - run >= RUNS_PER_PUSH * FORE or self.rank(stop - 1) - self.rank(run) >= FORE
        if not found and not slopes and is_whole and trends.is_hinted(window):
            slopes = trends.find(Window(self.history, first, stop))
        return Sighting(found, slopes)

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
    return inside and step.evidence < steps.BEYOND_DOUBT
