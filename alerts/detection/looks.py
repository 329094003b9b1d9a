"""The close look at the window around a suspect run."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from alerts.detection import drifts, modes, steps, trends
from alerts.detection.cutting import cut
from alerts.detection.model import History
from alerts.detection.scan import COVER
from alerts.detection.sightings import Sighting
from alerts.detection.window import Window
from ingest.arrays import Ints

BACK, FORE = 96, 40  # Pushes in a window before and after its suspect.
FAR_BACK = 128  # Pushes before it in which a slow slope is sought. More would exceed `reach`.
RUNS_PER_PUSH = 3  # A window with more on average holds fewer pushes, which bounds its cost.
LATE, EARLY = 16, COVER + 4  # Runs before and after a suspect in which its step may lie.
BATCH = 96  # Windows cut at once: their arrays then stay in the processor's cache.


class Look(NamedTuple):
    """Where to look, in runs of the history. Nothing outside `far` to `stop` bears on what is seen."""

    history: History
    suspect: int
    far: int
    first: int
    stop: int
    is_whole: bool  # Later pushes will not join the window.


def push_starts(history: History) -> Ints:
    """The first run of each push, and the history's end."""
    return np.concatenate([[True], history.pushes[1:] != history.pushes[:-1], [True]]).nonzero()[0]


def looks_at(history: History, suspects: list[int]) -> list[Look]:
    if not suspects:
        return []
    starts, looks = push_starts(history), []
    pushes = len(starts) - 1
    for run, rank in zip(suspects, (starts.searchsorted(suspects, "right") - 1).tolist(), strict=True):
        if history.is_tail and rank < FAR_BACK:
            continue  # The window is cut short, anew at each upload, and bears only on changes within reach of the cut.
        far = max(starts.item(max(0, rank - FAR_BACK)), run - RUNS_PER_PUSH * FAR_BACK)
        first = max(starts.item(max(0, rank - BACK)), run - RUNS_PER_PUSH * BACK)
        stop = min(starts.item(min(pushes, rank + FORE + 1)), run + RUNS_PER_PUSH * FORE)
        looks.append(Look(history, run, far, first, stop, rank + FORE < pushes or stop == run + RUNS_PER_PUSH * FORE))
    return looks


def see(looks: Iterable[Look]) -> Iterator[Sighting]:
    """What each shows. Pass many at once, of any histories: the work is shared."""
    waiting = iter(looks)
    while batch := list(islice(waiting, BATCH)):
        yield from _see(batch)


def _see(looks: list[Look]) -> list[Sighting]:
    """Each stage goes through all windows before the next begins, which keeps its code in the processor's cache."""
    windows = cut([(look.history, look.first, look.stop) for look in looks])
    nears = list(map(_near, windows, looks))
    edges = list(map(Window.edges, windows))
    slopes, borders = map(list, zip(*map(drifts.split, windows, edges, nears), strict=True))
    found = list(map(steps.find, windows, edges, borders))

    def blank() -> list[int]:
        return [at for at in range(len(looks)) if not found[at] and not slopes[at]]

    for at in blank():
        found[at] = modes.find(windows[at], nears[at])
    # A trend waits for the whole window: it is in no hurry, and would come and go while that fills.
    hinted = [at for at in blank() if looks[at].is_whole and trends.is_hinted(windows[at])]
    longer = cut([(looks[at].history, looks[at].far, looks[at].stop) for at in hinted])
    for at, window in zip(hinted, longer, strict=True):
        slopes[at] = trends.find(window)
    return list(map(Sighting, map(tuple, found), map(tuple, slopes)))


def _near(window: Window, look: Look) -> range:
    return range(window.index(look.suspect - LATE), window.index(look.suspect + EARLY + 1))
