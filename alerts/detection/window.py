"""A stretch of a history, made ready for a closer look. `cutting.py` makes them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import ruptures

from alerts.detection.model import Settings
from ingest.arrays import Flags, Floats

SHORTEST_LEVEL = 4  # Runs. Anything shorter is a spike.


@dataclass(slots=True)
class Window:
    """Indexes are the window's own; `runs` turns them into the history's."""

    settings: Settings
    runs: Sequence[int]
    switches: list[int]  # Where the hardware switched for good.
    values: Floats  # As on one machine model.
    jumps: Floats  # How far each run is from the next.
    new_push: Flags  # Whether the next run is of another push.
    weights: Floats  # The share of an independent run that each is worth.
    scores: Floats  # The values with outliers clipped, in units from the centre.
    totals: Floats  # The sum of the scores before each index.
    centre: float
    unit: float  # The noise, unless there is none.
    noise: float  # From push to push, if that is more than from run to run.
    run_noise: float
    mode_width: float  # The noise within a mode. 0 unless there are modes or many outliers.
    run_weight: float  # The mean of the weights.
    penalty: float  # What one more level must explain, in squared scores.
    has_retriggers: bool
    is_flat: bool  # It is certain to be one level.

    def __len__(self) -> int:
        return len(self.runs)

    def index(self, run: int) -> int:
        """Of a run of the history, or of the next that the window has."""
        return bisect_left(self.runs, run)

    def level(self, first: int, stop: int) -> float:
        """The mean score of some runs."""
        return (self.totals.item(stop) - self.totals.item(first)) / (stop - first)

    def value(self, score: float) -> float:
        return self.centre + self.unit * score

    def weight(self, first: int, stop: int) -> float:
        """How many independent runs they are worth."""
        return float(self.weights[first:stop].sum()) if self.has_retriggers else stop - first

    def edges(self) -> list[int]:
        """Where each level begins, and the window's end."""
        if self.is_flat:
            return [0, len(self)]
        search = ruptures.KernelCPD(kernel="linear", min_size=SHORTEST_LEVEL).fit(self.scores)
        return [0, *map(int, search.predict(pen=self.penalty))]

    def in_mode_widths(self, first: int, stop: int) -> Floats:
        most = 1e6 * self.mode_width
        return np.minimum(np.maximum(self.values[first:stop] - self.centre, -most), most) / self.mode_width
