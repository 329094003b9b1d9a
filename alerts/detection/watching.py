"""`detect` for histories in memory that keep gaining runs, also in their past, as in a back-test.

Only what a new run can bear on is looked at again, so the answer is the same as `detect` gives, and far cheaper.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from alerts.detection.default import BATCH, Sighting, _Analysis
from alerts.detection.detectors import DEFAULT_REACH, detect
from alerts.detection.model import Change, History
from alerts.detection.scan import suspects


@dataclass
class Watch:
    """What was last seen in one history."""

    sightings: dict[int, Sighting] = field(default_factory=dict)  # By suspect run, oldest first.
    stops: dict[int, int] = field(default_factory=dict)  # Where each one's window ended.
    changes: list[Change] = field(default_factory=list)


def update(news: Sequence[tuple[Watch, History, int]], detector: str = "default") -> list[list[Change]]:
    """Takes each history as it now is, with the first push that has gained runs, and gives its changes.

    Where nothing has moved, it gives the very same list as the last time.
    """
    if detector != "default":
        return [each.changes for each in detect([history for _, history, _ in news], detector)]
    for at in range(0, len(news), BATCH):
        batch = news[at : at + BATCH]
        fresh = [int(history.pushes.searchsorted(push)) for _, history, push in batch]
        firsts = [_pushes_back(history, run, DEFAULT_REACH) for (_, history, _), run in zip(batch, fresh, strict=True)]
        tails = [
            History(history.values[first:], history.pushes[first:], history.machines[first:], history.settings)
            for (_, history, _), first in zip(batch, firsts, strict=True)
        ]
        for (watch, history, _), run, first, found in zip(batch, fresh, firsts, suspects(tails), strict=True):
            _look_again(watch, history, run, [first + each for each in found if first + each >= run])
    return [watch.changes for watch, _, _ in news]


def _pushes_back(history: History, run: int, count: int) -> int:
    """The first run of the push that lies `count` of the history's pushes before this run's."""
    if run <= count:
        return 0
    earlier = history.pushes[: run + 1]
    starts = (earlier[1:] != earlier[:-1]).nonzero()[0]
    return int(starts[-count - 1]) + 1 if len(starts) > count else 0


def _look_again(watch: Watch, history: History, fresh: int, new_suspects: list[int]) -> None:
    touched = [run for run, stop in watch.stops.items() if stop >= fresh]
    if not touched and not new_suspects:
        return
    analysis, has_moved = _Analysis(history), False
    for run in touched:
        if run >= fresh:
            del watch.stops[run]
            has_moved |= any(watch.sightings.pop(run))
    for run in [*(run for run in touched if run < fresh), *new_suspects]:
        first, stop = analysis.bounds(run)
        sighting = analysis.look(run, first, stop)
        has_moved |= any(sighting) or any(watch.sightings.get(run, ()))
        watch.sightings[run], watch.stops[run] = sighting, stop
    if has_moved:
        watch.changes = analysis.combine(list(watch.sightings.values()))
