"""Histories fed push by push, as the service meets them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alerts.detection.detectors import Detector, load
from alerts.detection.matching import Span, match
from alerts.detection.model import Change, History


@dataclass
class Showing:
    """An alert's life in a replay."""

    change: Change  # As it was last seen.
    raised_at: int  # The newest run when it first showed.
    withdrawn: bool = False


def replay(histories: Sequence[History], detector: str = "default") -> list[list[Showing]]:
    """Each history's alerts in the order in which they were raised. A withdrawn alert that returns is the same one."""
    return [_replay(history, load(detector)) for history in histories]


def _replay(history: History, detector: Detector) -> list[Showing]:
    ranks = np.unique(history.pushes, return_inverse=True)[1].tolist()
    showings: list[Showing] = []
    stored: list[Span] = []
    for runs, changes in detector.follow(history):
        found = [Span(ranks[change.start], ranks[change.end], change.after > change.before) for change in changes]
        pairs = match(stored, found)
        for showing in showings:
            showing.withdrawn = True
        for new, change in enumerate(changes):
            if (old := pairs.get(new)) is None:
                showings.append(Showing(change, runs - 1))
                stored.append(found[new])
            else:
                showings[old].change, showings[old].withdrawn, stored[old] = change, False, found[new]
    return showings
