"""Tells a slope from a staircase, and joins the slopes that overlapping windows saw into one drift."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alerts.detection.model import Change, Floats, History
from alerts.detection.robust import mean, median
from alerts.detection.thresholds import passes, raised_for_noise
from alerts.detection.window import Window

SHORTEST_DRIFT = 10  # Pushes.
RAMP_COST = 1.3  # In penalties, where each step costs one.
LEAST_GAIN = 110.0  # What a slope must explain, in squared standard deviations.
SLACK = 16  # Runs between slopes that are one drift, and on either side of a drift that give its levels.


class Slope(NamedTuple):
    """A part of a drift, in runs of the history."""

    start: int
    end: int
    rises: bool
    seen_until: int

    def moved(self, runs: int) -> "Slope":
        return Slope(self.start + runs, self.end + runs, self.rises, self.seen_until + runs)


class Ramp(NamedTuple):
    """The best fit of a line that is flat, rises evenly from `start` to `end`, and is flat again."""

    start: int
    end: int
    before: float
    after: float
    gain: float  # The sum of squares that it explains.


def split(window: Window, edges: list[int], near: range) -> tuple[list[Slope], list[int]]:
    """The slopes that touch some runs, and the indexes in `edges` of the borders there that are left to be steps."""
    means = list(map(window.level, edges, edges[1:]))
    slopes: list[Slope] = []
    borders: list[int] = []

    def settle(low: int, high: int) -> None:
        """Levels `low` to `high` all move one way. One ramp explains them, or their sharpest border is a step."""
        if low == high or edges[high + 1] <= near.start or edges[low] >= near.stop:
            return
        if slope := _slope(window, edges[low : high + 2], means[low : high + 1]):
            slopes.append(slope)
            return
        border = max(range(low + 1, high + 1), key=lambda at: (at_switch(at), abs(means[at] - means[at - 1])))
        borders.append(border)
        settle(low, border - 1)
        settle(border, high)

    def at_switch(border: int) -> bool:
        return edges[border] in window.switches

    low = 0
    for high in range(1, len(means)):
        if high == len(means) - 1 or (means[high + 1] > means[high]) != (means[high] > means[high - 1]):
            settle(low, high)
            low = high
    return slopes, [border for border in borders if edges[border] in near]


def _slope(window: Window, edges: list[int], means: list[float]) -> Slope | None:
    first, stop, threshold = edges[0], edges[-1], window.settings.threshold
    old, new = window.value(means[0]), window.value(2 * means[-1] - means[0])
    if not passes(threshold, old, new) or any(first < switch < stop for switch in window.switches):
        return None
    largest = max(range(1, len(means)), key=lambda at: abs(means[at] - means[at - 1]))
    at, size = edges[largest], abs(means[largest] - means[largest - 1])
    across = abs(window.level(at, min(stop, at + 8)) - window.level(max(first, at - 8), at))
    # Unless the runs beside the border lean towards each other, no ramp is worth fitting.
    if len(means) <= 3 and across >= 0.85 * size + len(means) - 2:
        return None
    scores, average = window.scores[first:stop], window.level(first, stop)
    stairs = sum((edges[at + 1] - edges[at]) * (level - average) ** 2 for at, level in enumerate(means))
    needed = max(stairs + window.penalty * (RAMP_COST - len(means) + 1), LEAST_GAIN / window.run_weight)
    if needed >= float((scores - average) @ (scores - average)):
        return None
    ramp = fit_ramp(scores, max(0, edges[1] - first - SLACK), min(len(scores) - 1, edges[-2] - first + SLACK))
    return as_slope(window, first, ramp, SHORTEST_DRIFT) if ramp.gain > needed else None


def as_slope(window: Window, first: int, ramp: Ramp, fewest_pushes: int) -> Slope | None:
    """The ramp that was fitted from `first` on, if it is long and large enough."""
    start, end = first + ramp.start, first + ramp.end
    before, after = window.value(ramp.before), window.value(ramp.after)
    if np.count_nonzero(window.new_push[start:end]) < fewest_pushes:
        return None
    if not passes(raised_for_noise(window.settings.threshold, before, window.noise), before, after):
        return None
    return Slope(int(window.runs[start]), int(window.runs[end]), after > before, int(window.runs[-1]))


def fit_ramp(scores: Floats, start: int, end: int, freedom: int = 1 << 30) -> Ramp:
    """Moves each end in turn to its best place, at most `freedom` from where it began."""
    count, average = len(scores), mean(scores)
    tails = (scores - average)[::-1].cumsum()[::-1]
    hinges = np.concatenate([[0.0], tails[1:].cumsum()])  # hinges[b] - hinges[a] is the data's product with a ramp.

    def fit(starts: Floats | int, ends: Floats | int, product: Floats) -> tuple[Floats, Floats]:
        length, flat = ends - starts, count - 1 - ends
        total = length * ((length + 1) / 2 + flat)
        squares = length * ((length + 1) * (2 * length + 1) / 6 + flat * length)
        return product / (squares - total * total / count), np.asarray(total)

    places = np.arange(count, dtype=np.float64)
    lowest, highest = max(0, start - freedom), min(count, end + freedom + 1)
    latest_start, earliest_end = start + freedom + 1, end - freedom
    for _ in range(2):
        options = slice(lowest, min(end, latest_start))
        product = hinges[end] - hinges[options]
        start = lowest + int((fit(places[options], end, product)[0] * product).argmax())
        options = slice(max(start + 1, earliest_end), highest)
        product = hinges[options] - hinges[start]
        rates, totals = fit(start, places[options], product)
        best = int((rates * product).argmax())
        end, moved = options.start + best, options.start + best != end
        if not moved:
            break
    rate = float(rates[best])
    before = average - rate * float(totals[best]) / count
    return Ramp(start, end, before, before + rate * (end - start), rate * float(product[best]))


def join(slopes: Sequence[Slope]) -> list[Slope]:
    joined: list[Slope] = []
    for slope in sorted(slopes, key=lambda slope: (slope.rises, slope.start)):
        if joined and (last := joined[-1]).rises == slope.rises and slope.start <= last.end + SLACK:
            joined[-1] = last._replace(end=max(last.end, slope.end), seen_until=max(last.seen_until, slope.seen_until))
        else:
            joined.append(slope)
    return joined


def measure(history: History, slope: Slope, steps: Sequence[Change]) -> Change | None:
    """The whole drift, without the steps in and beside it, which have alerts of their own."""
    first, stop = max(0, slope.start - SLACK), min(slope.end + SLACK, slope.seen_until) + 1
    window = Window(history, first, stop)
    scores = window.scores.copy()
    for step in steps:
        at, size = int(window.runs.searchsorted(step.likeliest)), (step.after - step.before) / window.unit
        if step.likeliest <= slope.start:
            scores[:at] += size
        else:
            scores[at:] -= size
    start, end = np.minimum(window.runs.searchsorted([slope.start, slope.end]), len(window) - 1).tolist()
    if start == end:
        return None
    start, end, *_ = fit_ramp(scores, start, end, SLACK)
    # Each end is read on its own, since a long drift is seldom straight.
    span = min(end - start, 3 * SLACK)
    head, tail = scores[: start + span + 1], scores[end - span :]
    old = median(scores[: start + 1]) if start >= SLACK // 2 else fit_ramp(head, start, len(head) - 1, 0).before
    new = median(scores[end:]) if len(scores) - end > SLACK // 2 else fit_ramp(tail, 0, span, 0).after
    before, after = window.value(old), window.value(new)
    if not passes(history.settings.threshold, before, after) or (after > before) != slope.rises:
        return None
    margin = 2.5 * window.noise * math.sqrt(2 / (min(span, SLACK) * window.run_weight))
    start, end, middle = window.runs[[start, end, (start + end + 1) // 2]].tolist()
    threshold = raised_for_noise(history.settings.threshold, before, window.noise)
    size, worse = after - before, slope.rises == history.settings.lower_is_better
    return Change(
        start, end, middle, "drift", before, after, size - margin, size + margin, window.noise, threshold, worse
    )
