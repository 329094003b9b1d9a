"""`detect` for histories in memory that keep gaining runs, also in their past, as in a back-test.

Only what a new run can bear on is looked at again, so the answer is the same as `detect` gives, and far cheaper.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from alerts.detection.detectors import DEFAULT_REACH, detect
from alerts.detection.looks import looks_at, push_starts, see
from alerts.detection.model import Change, History
from alerts.detection.scan import suspects
from alerts.detection.sightings import NOTHING, Sighting, combine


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
    histories = [history for _, history, _ in news]
    if detector != "default":
        return [each.changes for each in detect(histories, detector)]
    fresh = [int(history.pushes.searchsorted(push)) for _, history, push in news]
    touched, looks = [], []
    for (watch, history, _), since, found in zip(news, fresh, _suspects_since(histories, fresh), strict=True):
        touched.append([run for run, stop in watch.stops.items() if stop >= since])
        looks.append(looks_at(history, [run for run in touched[-1] if run < since] + found))
    seen = see(look for some in looks for look in some)
    for (watch, history, _), stale, some in zip(news, touched, looks, strict=True):
        replaced = [watch.sightings.pop(run) for run in stale]
        for run in stale:
            del watch.stops[run]
        for look in some:
            watch.sightings[look.suspect], watch.stops[look.suspect] = next(seen), look.stop
        if any(each != NOTHING for each in [*replaced, *(watch.sightings[look.suspect] for look in some)]):
            watch.changes = combine(history, watch.sightings.values())
    return [watch.changes for watch, _, _ in news]


def _suspects_since(histories: Sequence[History], fresh: Sequence[int]) -> list[list[int]]:
    """Each history's suspects from a run on. Only the pushes within reach before that are scanned."""
    firsts = list(map(_start_of_reach, histories, fresh))
    tails = [
        History(history.values[first:], history.pushes[first:], history.machines[first:], history.settings)
        for history, first in zip(histories, firsts, strict=True)
    ]
    return [
        [first + run for run in found if first + run >= since]
        for first, since, found in zip(firsts, fresh, suspects(tails), strict=True)
    ]


def _start_of_reach(history: History, run: int) -> int:
    if run <= DEFAULT_REACH:
        return 0
    starts = push_starts(history)
    return starts.item(max(0, int(starts.searchsorted(run)) - DEFAULT_REACH))
