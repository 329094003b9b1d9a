"""Small statistics of short arrays, where NumPy's general functions spend their time on checks."""

import math

import numpy as np
from scipy.ndimage import median_filter

from alerts.detection.model import Floats

SIGMA_PER_MEAN_JUMP = math.sqrt(math.pi) / 2  # Of normal noise, whose mean successive difference is 1.13σ.
SIGMA_PER_MEDIAN_JUMP = 1.048


def median(values: Floats) -> float:
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] / 2 + ordered[(len(values) - 1) // 2] / 2)


def mean(values: Floats) -> float:
    return float(values.sum()) / max(len(values), 1)


def running_median(values: Floats, width: int) -> Floats:
    return median_filter(values, min(width, (len(values) - 1) | 1), mode="mirror")


def noise_of(jumps: Floats) -> float:
    """A standard deviation from absolute successive differences. The largest fifth may be steps or outliers."""
    if not len(jumps):
        return 0.0
    ordered = np.sort(jumps)
    return mean(np.minimum(ordered, ordered[4 * (len(jumps) - 1) // 5]))
