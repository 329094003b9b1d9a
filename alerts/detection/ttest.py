"""Perfherder's detector: a t-test between the windows before and after each push."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from alerts.detection.model import Change, Detection, History
from alerts.detection.profiles import profiles
from ingest.arrays import Floats, Ints

CRITICAL_T = 7
INFINITE_T = 1000.0


class Window(NamedTuple):
    runs: int
    weighted_mean: float
    mean: float
    variance: float


class Score(NamedTuple):
    t: float
    back: Window
    fore: Window
    calm: int  # Pushes since the last high t, this one included.


def detect(histories: Sequence[History]) -> list[Detection]:
    changes = []
    for test in map(_Test, histories):
        test.extend(len(test.edges) - 1)
        changes.append(list(test.changes.values()))
    described = profiles(histories, changes, raises_threshold=False)
    return list(map(Detection, changes, described))


def follow(history: History) -> Iterator[tuple[int, list[Change]]]:
    test = _Test(history)
    shown: list[Change] = []
    for pushes in range(1, len(test.edges)):
        test.extend(pushes)
        if (changes := list(test.changes.values())) != shown:
            yield test.edges[pushes], (shown := changes)


class _Test:
    """The scores of a history's first pushes."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.edges: list[int] = [0, *(np.flatnonzero(np.diff(history.pushes)) + 1).tolist(), len(history.values)]
        self.ranks: Ints = np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges))
        self._window = lru_cache(256)(self._summarise)  # A replay asks for the same back windows again.
        self.scores: dict[int, Score] = {}
        self.changes: dict[int, Change] = {}

    def extend(self, pushes: int) -> None:
        settings, edges = self.history.settings, self.edges
        first = max(1, len(self.scores) + 1 - settings.fore_window)  # Earlier fore windows were full already.
        for push in range(first, pushes):
            calm = self.scores[push - 1].calm if push > 1 else 0
            low, high = push, push
            most = min(max(calm, settings.min_back_window), settings.max_back_window)
            while low > 0 and edges[push] - edges[low] < settings.max_back_window and push - low < most:
                low -= 1
            while high < pushes and edges[high] - edges[push] < settings.fore_window:
                high += 1
            back, fore = self._window(low, push, True), self._window(push, high, False)
            gap = abs(fore.weighted_mean - back.weighted_mean)
            error = (back.variance / back.runs + fore.variance / fore.runs) ** 0.5
            t = gap / error if error else INFINITE_T * (gap > 0)
            self.scores[push] = Score(t, back, fore, 0 if t > CRITICAL_T else calm + 1)
        for push in range(max(1, first - 1), pushes):
            self.changes.pop(push, None)
            if change := self._change(push):
                self.changes[push] = change

    def _summarise(self, low: int, high: int, is_back: bool) -> Window:
        """Pushes weigh more the nearer they are to the one that is tested."""
        ranks = self.ranks[self.edges[low] : self.edges[high]]
        weights = ranks - low + 1 if is_back else high - ranks
        values: Floats = self.history.values[self.edges[low] : self.edges[high]]
        centre = values[0] + (values - values[0]) @ weights / weights.sum()
        variance = ((values - centre) ** 2).sum() / max(len(values) - 1, 1)
        return Window(len(values), float(centre), float(values.mean()), float(variance))

    def _change(self, push: int) -> Change | None:
        settings, (t, back, fore, _) = self.history.settings, self.scores[push]
        if t <= CRITICAL_T or back.runs < settings.min_back_window or fore.runs < settings.fore_window:
            return None
        if any(self.scores[other].t > t for other in (push - 1, push + 1) if other in self.scores):
            return None
        threshold, size = settings.threshold, fore.mean - back.mean
        amount = abs(size) if threshold.kind == "absolute" else 100 * abs(size) / back.mean if back.mean else 0
        if threshold.kind == "off" or not size or amount < threshold.amount:
            return None
        at, margin = self.edges[push], 2 * (back.variance / back.runs + fore.variance / fore.runs) ** 0.5
        worse = (size > 0) == settings.lower_is_better
        noise = back.variance**0.5
        return Change(
            at - 1, at, at, "step", back.mean, fore.mean, size - margin, size + margin, noise, threshold, worse
        )
