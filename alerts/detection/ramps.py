"""Fits a line that is flat, rises evenly, and is flat again."""

from typing import NamedTuple, TypeVar

import numpy as np

from alerts.detection.robust import mean
from ingest.arrays import Floats

Length = TypeVar("Length", float, Floats)


class Ramp(NamedTuple):
    start: int
    end: int
    before: float
    after: float
    gain: float  # The sum of squares that it explains.


class Ramps:
    """The least-squares ramps through some scores."""

    def __init__(self, scores: Floats) -> None:
        self.count, self.average = len(scores), mean(scores)
        self.sums: Floats = np.add.accumulate(scores - self.average)
        # hinges[start] - hinges[end] is the scores' product with a ramp that rises by 1 a run.
        self.hinges: Floats = np.add.accumulate(self.sums) - self.sums

    def between(self, start: int, end: int) -> Ramp:
        length, flat = end - start, self.count - 1 - end
        product = self.hinges.item(start) - self.hinges.item(end)
        rate = product / self._spread(float(length), flat)
        before = self.average - rate * length * ((length + 1) / 2 + flat) / self.count
        return Ramp(start, end, before, before + rate * length, rate * product)

    def best(self, start: int, end: int, freedom: int = 1 << 30) -> Ramp:
        """Moves each end in turn to its best place, at most `freedom` from where it began."""
        lowest, latest_start = max(0, start - freedom), start + freedom + 1
        earliest_end, highest = end - freedom, min(self.count, end + freedom + 1)
        for turn in range(2):
            start, last_start = self._best_end(end, lowest, min(end, latest_start)), start
            if turn and start == last_start:
                break
            end, last_end = self._best_end(start, max(start + 1, earliest_end), highest), end
            if end == last_end:
                break
        return self.between(start, end)

    def _best_end(self, fixed: int, first: int, stop: int) -> int:
        """For a ramp with its other end at `fixed`. All of the options lie on one side of that."""
        if first > fixed:
            spreads = self._spread(np.arange(first - fixed, stop - fixed, 1.0), fixed)
        else:
            spreads = self._spread(np.arange(fixed - first, fixed - stop, -1.0), self.count - 1 - fixed)
        products = self.hinges[first:stop] - self.hinges[fixed]
        return first + int((products * products / spreads).argmax())

    def _spread(self, length: Length, flat: int) -> Length:
        """The sum of squares about its mean of a ramp that rises by 1 a run, with `flat` runs beyond either end."""
        share = (flat + 0.5) / self.count
        return length * (
            1 / 6 + length * ((flat + 0.5) * (1 - share) + length * (1 / 3 - share - length * (0.25 / self.count)))
        )
