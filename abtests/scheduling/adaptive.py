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
from typing import NamedTuple, Self

from abtests.scheduling.builtin import PULL_REQUEST, EveryNth
from abtests.scheduling.model import Decision, Explained, Push, Series, Task
from alerts.detection.thresholds import least

# These follow from what the detector needs to raise an alert.
FEWEST = 3  # Values that make a level. It takes more than that to alert, so a shorter interval would gain nothing.
BASELINE = 8  # Values that give the old level.
PATIENCE = 10  # Values on a new level, after which it has had its chance.
NOISE_WINDOW = 48

SIGMAS, LEAST_SIGMAS = 4.0, 2.5  # How far off one value must be, and how far any number of them.
SHARE_OF_THRESHOLD = 0.8
# A series that has just moved tends to move again, and most of all an improvement tends to be undone.
RISK_AFTER_IMPROVEMENT, RISK_AFTER_REGRESSION = 32.0, 6.0  # Times that of a quiet task.
HALF_LIFE = 80  # Pushes.


class Suspect(NamedTuple):
    series: Series
    values: int  # How many of its last ones are off.
    is_worse: bool


@dataclass(frozen=True)
class Adaptive(Explained):
    quiet_interval: int = 26  # Pushes between the runs of a task of usual cost that has not changed lately.

    def with_arguments(self, *arguments: str) -> Self:
        return type(self)(EveryNth().with_arguments(*arguments).n)

    def decide(self, task: Task, push: Push) -> Decision:
        if push.pull_request is not None:
            return PULL_REQUEST
        if len(task.ran) < 2 * FEWEST:
            return Decision(False, f"it has had fewer than {2 * FEWEST} runs")
        if suspects := _suspects(task):
            return Decision(False, f"{suspects[0].series.name} may have changed")
        waited, interval = push.index - task.ran[-1], self.interval(task, push)
        ago = "on the previous push" if waited == 1 else f"{waited} pushes ago"
        return Decision(waited < interval, f"it ran {ago}, and its risk and cost call for one run in {interval}")

    def interval(self, task: Task, push: Push) -> int:
        """Runs cost `cost / n` a push, and waiting costs `risk * n`. Their sum is least at the root of the ratio."""
        risk = 1.0
        for alert in task.alerts:
            weight = RISK_AFTER_REGRESSION if alert.is_regression else RISK_AFTER_IMPROVEMENT
            risk += weight * 0.5 ** ((push.index - alert.push) / HALF_LIFE)
        return max(min(FEWEST, self.quiet_interval), round(self.quiet_interval * math.sqrt(task.cost / risk)))

    def backfill(self, task: Task, push: Push) -> list[int]:
        """Walks back from a suspicious value, a push at a time, until the old level shows.

        Before a likely regression it goes on for a few more, since the detector needs both sides to be sure.
        Once that has alerted, it takes the rest of the gap.
        """
        wanted: list[int] = []
        for alert in task.alerts:
            if alert.is_regression and push.index - alert.push <= HALF_LIFE:
                after = bisect_left(task.ran, alert.push)
                wanted += range(task.ran[after - 1] + 1, task.ran[after]) if 0 < after < len(task.ran) else ()
        for series, count, is_worse in _suspects(task) if task.skipped else ():
            edge, last_normal = series.pushes[-count], series.pushes[-count - 1]
            reach = min(last_normal + 1, edge - BASELINE) if is_worse and count >= FEWEST else last_normal + 1
            at = bisect_left(task.skipped, edge)
            if at and task.skipped[at - 1] >= reach:
                wanted.append(task.skipped[at - 1])
        return wanted


def _suspects(task: Task) -> list[Suspect]:
    """The series whose last values are off their level, and have no alert for that yet."""
    found = []
    for series in task.series:
        if (since_alert := len(series.pushes) - bisect_left(series.pushes, series.last_change)) > FEWEST:
            smallest = SHARE_OF_THRESHOLD * least(series.threshold, series.values[-1])
            values = tuple(series.values[-NOISE_WINDOW:])
            if count := _off_level(values, min(since_alert, NOISE_WINDOW), smallest, len(task.series)):
                found.append(Suspect(series, abs(count), (count > 0) == series.lower_is_better))
    return found


@lru_cache(maxsize=8192)  # It is asked on every push, and the values change only with a run.
def _off_level(values: tuple[float, ...], usable: int, smallest: float, siblings: int) -> int:
    """How many of the last values stand above those before them, or minus how many below. 0 if none or too many."""
    window = values[-usable:][-PATIENCE - FEWEST - BASELINE :]
    if max(window) - min(window) <= smallest:
        return 0
    noise = median(abs(new - old) for old, new in pairwise(values)) / 0.954  # That median, in σ of normal noise.
    sigmas = math.sqrt(SIGMAS**2 + 2 * math.log(siblings))  # Among many series, one is always a little off.
    best, found = 0, 0
    for count in range(1, min(PATIENCE + FEWEST, len(window) - FEWEST) + 1):
        level, recent = median(window[-count - BASELINE : -count]), window[-count:]
        shift = median(recent) - level
        if abs(shift) > max(smallest, noise * sigmas * max(LEAST_SIGMAS / SIGMAS, count**-0.5)):
            votes = [(value - level) / shift > 0.5 for value in recent]
            support = sum(votes) - 2 * votes.count(False)
            if votes[0] and support > best:
                best, found = support, count if shift > 0 else -count
    return found if abs(found) <= PATIENCE else 0
