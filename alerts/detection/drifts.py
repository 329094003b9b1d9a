"""Tells a slope from a staircase, and joins the slopes that overlapping windows saw into one drift."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alerts.detection.cutting import cut
from alerts.detection.model import Change, History
from alerts.detection.ramps import Ramp, Ramps
from alerts.detection.robust import median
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


def split(window: Window, edges: list[int], near: range) -> tuple[list[Slope], list[int]]:
    """The slopes that touch some runs, and the indexes in `edges` of the borders there that are left to be steps."""
    if len(edges) == 2:
        return [], []
    means = list(map(window.level, edges, edges[1:]))
    # By index in `edges`. A switch of hardware is the sharpest border of all.
    sharpness = [(edges[at] in window.switches, abs(means[at] - means[at - 1])) for at in range(len(means))]
    slopes: list[Slope] = []
    borders: list[int] = []

    def settle(low: int, high: int) -> None:
        """Levels `low` to `high` all move one way. One ramp explains them, or their sharpest border is a step."""
        if low == high or edges[high + 1] <= near.start or edges[low] >= near.stop:
            return
        border = max(range(low + 1, high + 1), key=sharpness.__getitem__)
        if slope := _slope(window, edges[low : high + 2], means[low : high + 1], border - low):
            slopes.append(slope)
            return
        borders.append(border)
        settle(low, border - 1)
        settle(border, high)

    low = 0
    for high in range(1, len(means)):
        if high == len(means) - 1 or (means[high + 1] > means[high]) != (means[high] > means[high - 1]):
            settle(low, high)
            low = high
    return slopes, [border for border in borders if edges[border] in near]


def _slope(window: Window, edges: list[int], means: list[float], sharpest: int) -> Slope | None:
    first, at, stop = edges[0], edges[sharpest], edges[-1]
    across = abs(window.level(at, min(stop, at + 8)) - window.level(max(first, at - 8), at))
    # Unless the runs beside the border lean towards each other, no ramp is worth fitting.
    if len(means) <= 3 and across >= 0.85 * abs(means[sharpest] - means[sharpest - 1]) + len(means) - 2:
        return None
    old, new = window.value(means[0]), window.value(2 * means[-1] - means[0])
    if not passes(window.settings.threshold, old, new) or any(first < switch < stop for switch in window.switches):
        return None
    scores, average = window.scores[first:stop], window.level(first, stop)
    stairs = sum((edges[at + 1] - edges[at]) * (level - average) ** 2 for at, level in enumerate(means))
    needed = max(stairs + window.penalty * (RAMP_COST - len(means) + 1), LEAST_GAIN / window.run_weight)
    ramp = Ramps(scores).best(max(0, edges[1] - first - SLACK), min(len(scores) - 1, edges[-2] - first + SLACK))
    return as_slope(window, first, ramp, SHORTEST_DRIFT) if ramp.gain > needed else None


def as_slope(window: Window, first: int, ramp: Ramp, fewest_pushes: int) -> Slope | None:
    """The ramp that was fitted from `first` on, if it is long and large enough."""
    start, end = first + ramp.start, first + ramp.end
    before, after = window.value(ramp.before), window.value(ramp.after)
    if np.count_nonzero(window.new_push[start:end]) < fewest_pushes:
        return None
    if not passes(raised_for_noise(window.settings.threshold, before, window.noise), before, after):
        return None
    return Slope(window.runs[start], window.runs[end], after > before, window.runs[-1])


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
    [window] = cut([(history, first, stop)])
    scores = window.scores.copy()
    for step in steps:
        at, size = window.index(step.likeliest), (step.after - step.before) / window.unit
        if step.likeliest <= slope.start:
            scores[:at] += size
        else:
            scores[at:] -= size
    start, end = (min(window.index(run), len(window) - 1) for run in (slope.start, slope.end))
    if start == end:
        return None
    start, end, *_ = Ramps(scores).best(start, end, SLACK)
    # Each end is read on its own, since a long drift is seldom straight.
    span = min(end - start, 3 * SLACK)
    head, tail = scores[: start + span + 1], scores[end - span :]
    old = median(scores[: start + 1]) if start >= SLACK // 2 else Ramps(head).between(start, start + span).before
    new = median(scores[end:]) if len(scores) - end > SLACK // 2 else Ramps(tail).between(0, span).after
    before, after = window.value(old), window.value(new)
    if not passes(history.settings.threshold, before, after) or (after > before) != slope.rises:
        return None
    margin = 2.5 * window.noise * math.sqrt(2 / (min(span, SLACK) * window.run_weight))
    start, end, middle = (window.runs[at] for at in (start, end, (start + end + 1) // 2))
    threshold = raised_for_noise(history.settings.threshold, before, window.noise)
    size, worse = after - before, slope.rises == history.settings.lower_is_better
    return Change(
        start, end, middle, "drift", before, after, size - margin, size + margin, window.noise, threshold, worse
    )
