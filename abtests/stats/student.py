"""Student's t distribution, for any positive degrees of freedom. NaN comes out where there are none.

SciPy has it too, but takes longer to import than all the rest of comparing a thousand benchmarks.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ingest.arrays import Floats

MOST_TERMS, MOST_STEPS = 1000, 50


@np.errstate(all="ignore")
def two_sided_p(change: Floats, error: Floats, degrees: Floats) -> Floats:
    """The chance that noise alone lands this many standard errors from zero. No change without noise is no evidence."""
    return _tails(np.where((change == 0) & (error == 0), 0, np.abs(change / error)), degrees)[0]


def critical_t(degrees: Floats, alpha: float) -> Floats:
    """The t whose two-sided p is `alpha`."""
    distinct, places = np.unique(degrees, return_inverse=True)
    return _critical_t(distinct.astype(float).tobytes(), alpha)[places]


@lru_cache(maxsize=16)
@np.errstate(all="ignore")
def _critical_t(packed_degrees: bytes, alpha: float) -> Floats:
    """By Newton's method on logarithms, from the normal distribution's."""
    degrees = np.frombuffer(packed_degrees)
    t = np.full(len(degrees), -NormalDist().inv_cdf(alpha / 2))
    for _ in range(MOST_STEPS):
        p, slope = _tails(t, degrees)
        step = np.log(p / alpha) * p / slope
        t *= np.exp(step)
        if not np.any(np.abs(step) > 1e-7):  # The next step would be about the square of this one.
            break
    return t


def _tails(t: Floats, degrees: Floats) -> tuple[Floats, Floats]:
    """The two-sided p, which is the incomplete beta function I(x; degrees/2, 1/2), and its fall per unit of log t."""
    distinct, places = np.unique(degrees, return_inverse=True)
    log_beta = [math.lgamma(n / 2) - math.lgamma((n + 1) / 2) if n > 0 else math.nan for n in distinct.tolist()]
    half, ratio = degrees / 2, t * t / degrees
    x, rest = 1 / (1 + ratio), 1 / (1 + 1 / ratio)
    front = np.exp(-half * np.log1p(ratio) - np.array(log_beta)[places]) * np.sqrt(rest / np.pi)
    # The fraction converges quickly only below this point. Above it, I(x; a, b) = 1 - I(1 - x; b, a).
    is_tail = x < (half + 1) / (half + 2.5)
    a, b = np.where(is_tail, half, 0.5), np.where(is_tail, 0.5, half)
    area = front / a * _continued_fraction(a, b, np.where(is_tail, x, rest))
    return np.where(is_tail, area, 1 - area), 2 * front


def _continued_fraction(a: Floats, b: Floats, x: Floats) -> Floats:
    """That of DLMF 8.17.22, by Lentz's method."""
    above, below = np.ones_like(x), 1 / (1 - (a + b) * x / (a + 1))
    value = below
    for m in range(1, MOST_TERMS):
        for term in m * (b - m) / (a + 2 * m - 1), -(a + m) * (a + b + m) / (a + 2 * m + 1):
            term = term * x / (a + 2 * m)
            above, below = 1 + term / above, 1 / (1 + term * below)
            value = value * above * below
        if not np.any(np.abs(above * below - 1) > 1e-14):
            break
    return value
