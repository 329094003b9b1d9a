"""One strategy's world in a back-test: what it has paid for, what it is shown, and what that made the detector say."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Sequence

import numpy as np

from abtests.scheduling.model import Alert, Push, Series, Task
from abtests.scheduling.recording import Track
from alerts.detection.model import Change, History
from alerts.detection.watching import Watch


class Source:
    """A track, indexed by push. All strategies share it, and none sees it."""

    def __init__(self, track: Track, cost: float) -> None:
        self.track, self.cost = track, cost
        self.histories = [history for _, history in track.series]
        pushes = np.unique(np.concatenate([history.pushes for history in self.histories]))
        self.pushes: list[int] = pushes.tolist()
        counts = [np.bincount(pushes.searchsorted(each.pushes), minlength=len(pushes)) for each in self.histories]
        self.runs = dict(zip(self.pushes, np.max(counts, axis=0).tolist(), strict=True))  # A retrigger is a run too.


class Measured:
    """The paid part of one series."""

    def __init__(self, name: str, whole: History) -> None:
        self.whole, self.paid = whole, np.zeros(len(whole.values), bool)
        self.shown = Series(name, whole.settings.lower_is_better, whole.settings.threshold)
        self.watch = Watch()
        self.changed_from: int | None = None  # The first push with a value that the detector has not seen.
        self.changes: list[Change] = []
        self.ranges: list[tuple[int, int]] = []  # Of its regression alerts: after one push, up to another.
        self.alerts: list[tuple[int, bool]] = []
        self.alerted: dict[tuple[int, int], int] = {}  # The push at which each range first showed.

    def pay(self, push: int, index: int) -> None:
        first, stop = self.whole.pushes.searchsorted((push, push + 1)).tolist()
        if first < stop:
            self.paid[first:stop] = True
            at = bisect_right(self.shown.pushes, index)
            self.shown.pushes[at:at] = [index] * (stop - first)
            self.shown.values[at:at] = self.whole.values[first:stop].tolist()
            self.changed_from = push if self.changed_from is None else min(push, self.changed_from)

    def history(self) -> History:
        whole, runs = self.whole, self.paid.nonzero()[0]
        return History(whole.values[runs], whole.pushes[runs], whole.machines[runs], whole.settings)

    def note(self, history: History, changes: list[Change], now: int) -> bool:
        """Takes in the detector's answer, and returns whether the alerts have changed."""
        self.changed_from = None
        if changes is self.changes:
            return False
        self.changes, pushes = changes, history.pushes
        self.alerts = [(int(pushes[change.likeliest]), bool(change.is_regression)) for change in changes]
        self.ranges = [span_of(history, change) for change in changes if change.is_regression]
        for span in self.ranges:
            self.alerted.setdefault(span, now)
        return True


class Account:
    """One task under one strategy. Pushes are places in the recording, but `task` has their indexes."""

    def __init__(self, source: Source, pushes: Sequence[Push]) -> None:
        track = source.track
        self.source, self.pushes, self.offset = source, pushes, pushes[0].index
        self.series = [Measured(name, history) for name, history in track.series]
        shown = tuple(each.shown for each in self.series)
        self.task = Task(track.name, [], [], shown, [], track.minutes, source.cost, track.paths, track.components)
        self.skipped: set[int] = set()  # The books are kept apart from `task`, which a strategy could write to.
        self.runs = self.backfilled = 0

    def skip(self, push: int) -> None:
        self.skipped.add(push)
        self.task.skipped.append(push + self.offset)

    def run(self, push: int) -> None:
        self.runs += self.source.runs[push]
        insort(self.task.ran, push + self.offset)
        for each in self.series:
            each.pay(push, push + self.offset)

    def backfill(self, pushes: Iterable[int]) -> bool:
        """Measures those of the pushes that were skipped, and returns whether there were any."""
        wanted = self.skipped.intersection(pushes)
        for push in wanted:
            self.skipped.remove(push)
            at = bisect_left(self.task.skipped, push + self.offset)
            del self.task.skipped[at : at + 1]
            self.backfilled += self.source.runs[push]
            self.run(push)
        return bool(wanted)

    def show_alerts(self) -> None:
        for each in self.series:
            each.shown.last_change = max((at + self.offset for at, _ in each.alerts), default=-1)
        found = sorted({alert for each in self.series for alert in each.alerts})
        self.task.alerts = [Alert(self.pushes[at].index, self.pushes[at].time, worse) for at, worse in found]

    def pin(self) -> bool:
        """Backfills the range of each regression alert, as a sheriff would have to, whatever the strategy."""
        spans = [span for each in self.series for span in each.ranges] if self.skipped else []
        return self.backfill(push for start, end in spans for push in range(start + 1, end))


def span_of(history: History, change: Change) -> tuple[int, int]:
    """A change between two runs of one push lies at that push."""
    start, end = int(history.pushes[change.start]), int(history.pushes[change.end])
    return min(start, end - 1), end
