"""Finds a slope so gentle that the noise hides its levels, by a straight fit over a longer window."""

import numpy as np

from alerts.detection.drifts import Slope, as_slope
from alerts.detection.ramps import Ramps
from alerts.detection.robust import mean
from alerts.detection.thresholds import passes
from alerts.detection.window import Window

SHORTEST_TREND = 80  # Pushes.
LEAST_TILT = 20.0  # Twice the squared t score between a window's first and last third.
LEAST_GAIN = 45.0  # What the slope must explain, in variances of the wandering around it.
ENDS_COST = 5.0  # What flat ends must add to that. Noise alone often suggests them, which would cut a drift in two.
BLOCKS = 14  # The wandering is read from means of this fraction of the window.
CLIPPED_VARIANCE = 0.7  # Of plain noise, in scores. A series is taken to wander at least so much.


def is_hinted(window: Window) -> bool:
    """Whether the window tilts one way, and enough to be worth a longer look."""
    if len(window) < SHORTEST_TREND:
        return False
    third = len(window) // 3
    old, middle, new = (window.level(at * third, (at + 1) * third) for at in range(3))
    size = abs(new - old)
    may_pass = passes(window.settings.threshold, window.value(old), window.value(old + 2.2 * size))
    return (old < middle) == (middle < new) and may_pass and size**2 * third * window.run_weight > LEAST_TILT


def find(window: Window) -> list[Slope]:
    """The slope must fit better than any one step, and stand out from how the series wanders around it."""
    if window.switches:
        return []
    count, ramps = len(window), Ramps(window.scores)
    line, ramp, places = ramps.between(0, count - 1), ramps.best(0, count - 1), np.arange(float(count))
    if ramp.gain < line.gain + ENDS_COST / window.run_weight:
        ramp = line
    step_gain = count * (ramps.sums[:-1] ** 2 / (places[1:] * places[:0:-1])).max()
    if ramp.gain <= max(step_gain, LEAST_GAIN * CLIPPED_VARIANCE / window.run_weight):
        return []
    residuals = window.scores - np.interp(places, (ramp.start, ramp.end), (ramp.before, ramp.after))
    block = max(1, count // BLOCKS)
    if ramp.gain <= LEAST_GAIN * mean(np.convolve(residuals, np.ones(block), "valid") ** 2) / block:
        return []
    return [slope] if (slope := as_slope(window, 0, ramp, SHORTEST_TREND)) else []
