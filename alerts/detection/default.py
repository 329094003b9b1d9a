"""Sheriff's own detector: scan everything cheaply, then look closely at a window around each suspect run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from alerts.detection.looks import Look, looks_at, push_starts, see
from alerts.detection.memory import recall
from alerts.detection.model import Change, Detection, History
from alerts.detection.profiles import profiles
from alerts.detection.scan import suspects
from alerts.detection.sightings import NOTHING, Measured, Sighting, combine


def detect(histories: Sequence[History]) -> list[Detection]:
    looks = list(map(looks_at, histories, suspects(histories)))
    seen = recall([look for some in looks for look in some])
    changes = [
        combine(history, list(islice(seen, len(some)))) if some else []
        for history, some in zip(histories, looks, strict=True)
    ]
    return list(map(Detection, changes, profiles(histories, changes)))


def follow(history: History) -> Iterator[tuple[int, list[Change]]]:
    """A window is looked at again only while it grows. Nothing else can alter a verdict, so this shortcut is exact."""
    starts = push_starts(history)
    growing: dict[int, list[Look]] = defaultdict(list)  # By how many runs are known.
    for look in looks_at(history, suspects([history])[0]):
        earliest, last = starts.searchsorted([look.suspect + 1, look.stop])
        for known in starts[earliest:last].tolist():
            growing[known].append(look._replace(stop=known, is_whole=False))
        growing[starts.item(last)].append(look)
    seen = see(look for known in sorted(growing) for look in growing[known])
    sightings: dict[int, Sighting] = {}
    measured: Measured = {}
    for known in sorted(growing):
        news = {look.suspect: next(seen) for look in growing[known]}
        if any(sighting != sightings.get(run, NOTHING) for run, sighting in news.items()):
            sightings |= news
            yield known, combine(history, sightings.values(), measured)
