"""Small statistics of short arrays, where NumPy's general functions spend their time on checks."""

import math
from functools import reduce

import numpy as np

from ingest.arrays import Floats

SIGMA_PER_MEAN_JUMP = math.sqrt(math.pi) / 2  # Of normal noise, whose mean successive difference is 1.13σ.


def in_order(values: Floats) -> Floats:
    ordered = values.copy()
    ordered.sort()
    return ordered


def median(values: Floats) -> float:
    ordered = in_order(values)
    return ordered.item(len(values) // 2) / 2 + ordered.item((len(values) - 1) // 2) / 2


def mean(values: Floats) -> float:
    return float(np.add.reduce(values)) / max(len(values), 1)


def middle(columns: list[Floats]) -> Floats:
    """The median across a few long arrays, an odd number. Passes of a bubble sort beat sorting each short row."""
    for _ in range(len(columns) // 2):
        highest, lower = columns[0], []
        for column in columns[1:]:
            lower.append(np.minimum(highest, column))
            highest = np.maximum(highest, column)
        columns = lower
    return reduce(np.maximum, columns)


def running_median(values: Floats, width: int) -> Floats:
    """Of an odd width, mirrored at the ends."""
    half = min(width, len(values)) // 2
    padded = np.concatenate([values[half:0:-1], values, values[-2 : -half - 2 : -1]])
    rows = np.ndarray((len(values), 2 * half + 1), padded.dtype, padded, strides=padded.strides * 2)
    return in_order(rows)[:, half]


def likeness(scores: Floats, at: int) -> tuple[Floats, Floats]:
    """The density at each run, of the runs before `at` and of those from it on."""
    halves = scores / 2
    closeness = halves[:, None] - halves
    closeness *= closeness
    closeness += 1
    np.reciprocal(closeness, out=closeness)
    closeness *= closeness * closeness
    # A run does not vouch for itself, but an outlier must not count as impossible.
    closeness.ravel()[:: len(scores) + 1] = 0.02
    return np.add.reduce(closeness[:at]) / at, np.add.reduce(closeness[at:]) / (len(scores) - at)


def odds_of_old(like_old: Floats, like_new: Floats) -> Floats:
    return np.log((like_old + 0.003) / (like_new + 0.003))
