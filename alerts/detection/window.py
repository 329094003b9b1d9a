"""A stretch of a history, made ready for a closer look."""

from functools import cached_property

import numpy as np
import ruptures

from alerts.detection.machines import level_out
from alerts.detection.model import Floats, History
from alerts.detection.robust import noise_of, running_median

SHORTEST_LEVEL = 4  # Runs. Anything shorter is a spike.
CLIP = 2.0  # Standard deviations from the running median.
PENALTY = 50.0  # What one more level must explain, in squared standard deviations.
MODAL = 8.0  # The 85th percentile of the jumps over the 25th. In normal noise it is 4.5.


class Window:
    """Indexes are the window's own; `runs` turns them into the history's."""

    def __init__(self, history: History, first: int, stop: int) -> None:
        self.settings = history.settings
        kept, self.values, self.switches = level_out(history.values[first:stop], history.machines[first:stop])
        self.runs = kept + first
        pushes = history.pushes[self.runs]
        self.jumps = np.abs(self.values[1:] - self.values[:-1])
        self.new_push = pushes[1:] != pushes[:-1]
        self.has_retriggers = np.count_nonzero(self.new_push) < len(kept) - 1
        self.weights = np.ones(len(kept))
        self.noise = self.run_noise = noise_of(self.jumps)
        if self.has_retriggers:
            self._weigh_retriggers()
        smooth = running_median(self.values, 2 * SHORTEST_LEVEL - 1)
        # The floor keeps the sums of squares exact enough where there is no noise at all.
        self.unit = max(self.noise, 1e-6 * float(smooth[smooth.argmax()] - smooth[smooth.argmin()])) or 1.0
        self.centre = float(smooth[len(smooth) // 2])
        reach = CLIP * self.noise
        clipped = np.minimum(np.maximum(self.values, smooth - reach), smooth + reach)
        self.scores: Floats = (clipped - self.centre) / self.unit
        self._totals = np.add.accumulate(self.scores)
        self.run_weight = self.weight(0, len(kept)) / len(kept)
        self.penalty = PENALTY / self.run_weight

    def __len__(self) -> int:
        return len(self.values)

    def level(self, first: int, stop: int) -> float:
        """The mean score of some runs."""
        return (self._totals.item(stop - 1) - (self._totals.item(first - 1) if first else 0)) / (stop - first)

    def value(self, score: float) -> float:
        return self.centre + self.unit * score

    def weight(self, first: int, stop: int) -> float:
        """How many independent runs they are worth."""
        return float(self.weights[first:stop].sum()) if self.has_retriggers else stop - first

    def edges(self) -> list[int]:
        """Where each level begins, and the window's end."""
        if len(self) < 2 * SHORTEST_LEVEL:
            return [0, len(self)]
        search = ruptures.KernelCPD(kernel="linear", min_size=SHORTEST_LEVEL).fit(self.scores)
        return [0, *map(int, search.predict(pen=self.penalty))]

    @cached_property
    def mode_width(self) -> float:
        """The noise within a mode, from the small jumps that stay in it. 0 unless there are modes or many outliers."""
        jumps = np.sort(self.jumps[self.new_push] if self.has_retriggers and self.new_push.sum() >= 40 else self.jumps)
        small, large = float(jumps[len(jumps) // 4]), float(jumps[17 * len(jumps) // 20])
        return min(1.5 * small, 2.5 * float(jumps[len(jumps) // 7]) or small) if large > MODAL * small else 0.0

    def in_units_of(self, width: float) -> Floats:
        return np.minimum(np.maximum(self.values - self.centre, -1e6 * width), 1e6 * width) / width

    def _weigh_retriggers(self) -> None:
        """Runs of one push share its build, so they count for less where pushes differ more than their runs do."""
        starts = np.flatnonzero(np.concatenate([[True], self.new_push]))
        if len(starts) < SHORTEST_LEVEL or len(self) - len(starts) < 2 * SHORTEST_LEVEL:
            return
        counts = np.diff(starts, append=len(self))
        within, between = noise_of(self.jumps[~self.new_push]), noise_of(self.jumps[self.new_push])
        if between > within:
            self.noise = between
            self.weights = np.repeat(1 / (1 + (counts - 1) * (1 - (within / between) ** 2)), counts)
