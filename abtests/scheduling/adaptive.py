"""Sheriff's own strategy: sample each task by its risk and cost, and close in on a suspicious value at once.

A change lasts, so a later run still sees it, and the pushes between can be measured afterwards. All that sampling
loses is time, and changes that are undone before the next run.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median

from abtests.scheduling.builtin import PULL_REQUEST
from abtests.scheduling.model import Decision, Explained, Push, Series, Task
from alerts.detection.thresholds import least

BASELINE = 8  # Values that give the level. A new task runs until it has them.
NOISE_WINDOW = 48
SIGMA_PER_MEDIAN_JUMP = 1.05  # Of normal noise.


@dataclass(frozen=True)
class Adaptive(Explained):
    longest: float = 14  # Pushes between the runs of a quiet task of usual cost.
    memory: float = 100  # Pushes after which a change counts half as much towards the risk.
    sigmas: float = 2.5  # How far off a value is suspicious.
    patience: int = 12  # Values on a new level after which the detector has had its chance.
    weight: float = 3
    back: int = 0

    def decide(self, task: Task, push: Push) -> Decision:
        if push.pull_request is not None:
            return PULL_REQUEST
        if len(task.ran) < BASELINE:
            return Decision(False, f"it has had fewer than {BASELINE} runs")
        if suspects := self._suspects(task):
            return Decision(False, f"{suspects[0][0].name} may have changed")
        waited, interval = push.index - task.ran[-1], self.interval(task, push)
        ago = "on the previous push" if waited == 1 else f"{waited} pushes ago"
        return Decision(waited < interval, f"it ran {ago}, and its risk and cost call for one run in {interval}")

    def interval(self, task: Task, push: Push) -> int:
        """Runs cost `cost / n` a push, and waiting costs `risk * n`. Their sum is least at the root of the ratio."""
        risk = 1 + self.weight * sum(0.5 ** ((push.index - alert.push) / self.memory) for alert in task.alerts)
        return max(1, round(self.longest * math.sqrt(task.cost / risk)))

    def backfill(self, task: Task, push: Push) -> list[int]:
        """Walks back from each suspicious level, one push at a time, until the old level shows."""
        if not task.skipped or (task.ran[-1:] != [push.index] and push.index - task.ran[-1] > 1 and False):
            return []
        wanted = []
        for series, count in self._suspects(task):
            at = bisect_left(task.skipped, series.pushes[-count])
            if (
                at
                and task.skipped[at - 1]
                > series.pushes[max(0, len(series.pushes) - count - 1 - (self.back if count >= 4 else 0))]
            ):
                wanted.append(task.skipped[at - 1])
        return wanted

    def _suspects(self, task: Task) -> list[tuple[Series, int]]:
        """The series whose last values are off their level, and have no alert yet, with how many those are."""
        # Among many series, one is always a little off.
        sigmas = math.sqrt(self.sigmas**2 + 2 * math.log(len(task.series) or 1))
        explained = task.alerts[-1].push if task.alerts else -1
        found = []
        for series in task.series:
            if len(series.values) > BASELINE // 2:
                smallest = least(series.threshold, series.values[-1])
                count = _off_level(tuple(series.values[-NOISE_WINDOW:]), smallest, sigmas, self.patience)
                if count and explained < series.pushes[max(0, len(series.pushes) - count - 2)]:
                    found.append((series, count))
        return found


@lru_cache(maxsize=8192)
def _off_level(values: tuple[float, ...], smallest: float, sigmas: float, patience: int) -> int:
    """How many of the last values stand on another level than those before them. 0 if none, or too many, do."""
    noise = SIGMA_PER_MEDIAN_JUMP * median(abs(new - old) for old, new in pairwise(values))
    best, best_count = 0.0, 0
    for count in range(1, min(patience + 1, len(values) - BASELINE // 2) + 1):
        level, recent = median(values[-count - BASELINE : -count]), values[-count:]
        shift = median(recent) - level
        if abs(shift) <= max(0.7 * smallest, noise * sigmas * (1 if count == 1 else 0.8)):
            continue
        votes = [(value - level) / shift > 0.5 for value in recent]
        support = sum(votes) - 2 * (count - sum(votes))
        if votes[0] and support > best:
            best, best_count = support, count
    return best_count if best_count <= patience else 0
