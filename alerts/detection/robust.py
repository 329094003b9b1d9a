"""Small statistics of short arrays, where NumPy's general functions spend their time on checks."""

import math

import numpy as np

from alerts.detection.model import Floats

SIGMA_PER_MEAN_JUMP = math.sqrt(math.pi) / 2  # Of normal noise, whose mean successive difference is 1.13σ.


def median(values: Floats) -> float:
    ordered = np.sort(values)
    return float(ordered[len(values) // 2]) / 2 + float(ordered[(len(values) - 1) // 2]) / 2


def mean(values: Floats) -> float:
    return float(np.add.reduce(values)) / max(len(values), 1)


def running_median(values: Floats, width: int) -> Floats:
    """Of an odd width, mirrored at the ends."""
    half = min(width, len(values)) // 2
    padded = np.concatenate([values[half:0:-1], values, values[-2 : -half - 2 : -1]])
    rows = np.ndarray((len(values), 2 * half + 1), padded.dtype, padded, strides=padded.strides * 2)
    return np.sort(rows)[:, half]


def noise_of(jumps: Floats) -> float:
    """A standard deviation from absolute successive differences. The largest, steps and outliers, are capped."""
    if not len(jumps):
        return 0.0
    ordered = np.sort(jumps)
    return SIGMA_PER_MEAN_JUMP * mean(np.minimum(ordered, 1.5 * ordered[4 * (len(jumps) - 1) // 5]))


def contrast(old: Floats, new: Floats, weights: Floats) -> tuple[float, Floats]:
    """How much better each side foretells its own runs than both do, and each run's log odds of being old."""
    both, count = np.concatenate([old, new]), len(old)
    distance = 1 + np.square(np.subtract.outer(both / 2, both / 2))
    likeness = 1 / (distance * distance * distance)
    np.fill_diagonal(likeness, 0.02)  # A run does not vouch for itself, but an outlier must not count as impossible.
    to_old, to_new = np.add.reduceat(likeness, [0, count])
    like_old, like_new, like_both = to_old / count, to_new / len(new), (to_old + to_new) / len(both)
    own = np.concatenate([like_old[:count], like_new[count:]])
    return float(np.log(own / like_both) @ weights), np.log((like_old + 0.003) / (like_new + 0.003))
