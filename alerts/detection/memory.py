"""Each upload brings the same old suspects again, so a process keeps what their windows showed, by content."""

from collections.abc import Iterator, Sequence

from alerts.detection.looks import Look, see
from alerts.detection.sightings import NOTHING, Sighting

CAPACITY = 1 << 15  # Windows.

# With the run that the suspect then was. Most windows show nothing, and those share one entry.
remembered: dict[int, tuple[Sighting, int]] = {}
_EMPTY = NOTHING, 0


def recall(looks: Sequence[Look]) -> Iterator[Sighting]:
    """As `see`, which is asked only about windows that are new or still growing."""
    keys = [_key(look) if look.is_whole else None for look in looks]
    entries = [remembered.get(key) if key else None for key in keys]
    fresh = see(look for look, entry in zip(looks, entries, strict=True) if not entry)
    for look, key, entry in zip(looks, keys, entries, strict=True):
        if entry:
            yield NOTHING if entry is _EMPTY else entry[0].moved(look.suspect - entry[1])
            continue
        sighting = next(fresh)
        if key:
            _keep(key, _EMPTY if sighting == NOTHING else (sighting, look.suspect))
        yield sighting


def _key(look: Look) -> int:
    """A hash of all that bears on the look, wherever it lies in its history. 64 bits are plenty for so few entries."""
    history, suspect, far, first, stop, _ = look
    new_push = history.pushes[far + 1 : stop] != history.pushes[far : stop - 1]
    content = history.values[far:stop].tobytes(), history.machines[far:stop].tobytes(), new_push.tobytes()
    return hash((suspect - far, first - far, history.settings, *content))


def _keep(key: int, entry: tuple[Sighting, int]) -> None:
    if len(remembered) >= CAPACITY:
        # Uploads go round all series, so dropping the least recently used would drop just what is needed next.
        for old in list(remembered)[::4]:
            remembered.pop(old, None)
    remembered[key] = entry
