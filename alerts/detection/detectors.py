"""The detectors by name. Each is a module with `detect` and `follow`."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Protocol, cast

from alerts.detection.model import Change, Detection, History, Settings

DETECTORS = {"default": "alerts.detection.default", "ttest": "alerts.detection.ttest"}

DEFAULT_REACH = 200


class Detector(Protocol):
    def detect(self, histories: Sequence[History]) -> list[Detection]: ...

    def follow(self, history: History) -> Iterator[tuple[int, list[Change]]]:
        """(n, the changes that `detect` finds in the first n runs), after each push that may have altered them."""


def load(detector: str) -> Detector:
    return cast(Detector, import_module(DETECTORS[detector]))


def detect(histories: Sequence[History], detector: str = "default") -> list[Detection]:
    """The changes and the profile of each history. Pass many at once: the work is shared.

    A drift of any length comes as one change, so there are no pieces to join. See `reach` for how much to load.
    """
    return load(detector).detect(histories)


def reach(detector: str, settings: Settings) -> int | None:
    """How far, in a series' own pushes, a value can bear on a change. None means the whole history.

    A step depends only on the pushes within reach of its `end`, and a drift on those within reach of its range.
    So after push d changed, load 2 * reach on either side of d, and trust the changes that end within reach of d.

    A drift may be cut short if it starts less than reach after the first loaded push, or ends after the trusted ones.
    Then detect again on the whole history.
    """
    # The t-test's back window depends on its last high score, which depends on the one before, and so on.
    return DEFAULT_REACH if detector == "default" else None
