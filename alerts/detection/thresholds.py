"""How large a change must be."""

import math

from alerts.detection.model import Threshold

NOISE_MULTIPLE = 1.5  # The default threshold is raised to this many standard deviations.
ROUNDING = 1e-12  # Of the level: the last digits of a float are no change, even with a threshold of 0.


def raised_for_noise(threshold: Threshold, level: float, noise: float) -> Threshold:
    if threshold.source != "default" or threshold.kind == "off" or NOISE_MULTIPLE * noise <= least(threshold, level):
        return threshold
    if threshold.kind == "percent" and level:
        return Threshold(100 * NOISE_MULTIPLE * noise / abs(level), "percent", "noise")
    return Threshold(NOISE_MULTIPLE * noise, "absolute", "noise")


def least(threshold: Threshold, level: float) -> float:
    """The threshold in the series' unit. Any move from zero passes a percentage."""
    if threshold.kind == "off":
        return math.inf
    return threshold.amount * (abs(level) / 100 if threshold.kind == "percent" else 1)


def passes(threshold: Threshold, before: float, after: float) -> bool:
    size, slack = abs(after - before), ROUNDING * abs(before)
    return size > slack and size >= least(threshold, before) - slack
