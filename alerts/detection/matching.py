"""Which changes belong together: one alert seen twice, or a regression and its recovery."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

NEAR = 5  # Pushes that an alert may move and still be itself.
UNDONE = 0.25  # The share of a regression that may be left after its recovery.


class Span(NamedTuple):
    """A change after push `start`, up to and including push `end`, in ranks of the series' own pushes."""

    start: int
    end: int
    rises: bool


class Move(Protocol):
    @property
    def before(self) -> float: ...
    @property
    def after(self) -> float: ...
    @property
    def noise(self) -> float: ...
    @property
    def is_regression(self) -> bool: ...


def match(stored: Sequence[Span], found: Sequence[Span]) -> dict[int, int]:
    """Index in `found` -> index in `stored` of the same alert. `stored` is oldest first, withdrawn alerts included.

    Equal ranges pair first, then overlapping ones, then near ones, so steps close together keep their own alerts.
    In each round the oldest alert chooses first.
    """
    pairs: dict[int, int] = {}
    unmoved: dict[Span, list[int]] = {}
    for new, span in enumerate(found):
        unmoved.setdefault(span, []).append(new)
    for old, span in enumerate(stored):
        if unmoved.get(span):
            pairs[unmoved[span].pop(0)] = old
    free = [new for new in range(len(found)) if new not in pairs]
    for limit in (0, NEAR):
        taken = set(pairs.values())
        for old, span in enumerate(stored):
            if not free:
                return pairs
            if old in taken:
                continue
            options = [new for new in free if found[new].rises == span.rises and _gap(found[new], span) <= limit]
            if options:
                _, new = min((abs(found[n].start - span.start) + abs(found[n].end - span.end), n) for n in options)
                pairs[new] = old
                free.remove(new)
    return pairs


def _gap(one: Span, other: Span) -> int:
    """Pushes between two ranges; 0 or less when they share one. A change within a push has start == end."""
    return max(min(one.start + 1, one.end) - other.end, min(other.start + 1, other.end) - one.end)


def recoveries(changes: Sequence[Move]) -> dict[int, int]:
    """Index of a regression -> index of the later improvement that undid it, in a series' changes, oldest first.

    An improvement undoes the latest regressions whose level it returns to, or else the latest one of its own size:
    a backout after other regressions have landed.
    """
    undone: dict[int, int] = {}
    standing: list[int] = []
    for index, change in enumerate(changes):
        if change.is_regression:
            standing.append(index)
            continue
        for regression in _undone_by(change, [(at, changes[at]) for at in standing]):
            undone[regression] = index
            standing.remove(regression)
    return undone


def _undone_by(improvement: Move, standing: list[tuple[int, Move]]) -> list[int]:
    gain = abs(improvement.after - improvement.before)
    better = 1 if improvement.after > improvement.before else -1
    returned_to, same_size = [], []
    for at, regression in reversed(standing):
        size = abs(regression.after - regression.before)
        slack = max(UNDONE * size, min(max(regression.noise, improvement.noise), size / 2))
        was_worse = better * (regression.before - improvement.before) > slack
        if was_worse and better * (regression.before - improvement.after) <= slack:
            returned_to.append(at)
        elif abs(gain - size) <= slack:
            same_size.append(at)
    return returned_to or same_size[:1]
