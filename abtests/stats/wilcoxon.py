"""Wilcoxon's signed-rank test with the Hodges-Lehmann estimate, as R and Chromium's CABE compute them.

SciPy's `wilcoxon` gives no estimate or interval, and treats ties and zeros differently.
"""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, median
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ingest.arrays import Floats

Alternative = Literal["two-sided", "less", "greater"]
Transform = Literal["raw", "log", "normalize"]

EXACT_BELOW = 50


class SignedRank(NamedTuple):
    estimate: float
    low: float
    high: float
    p: float
    confidence: float  # What the interval achieves: with few pairs, less than was asked for.


def wilcoxon(
    treatment: Sequence[float],
    control: Sequence[float] = (),
    *,
    alternative: Alternative = "two-sided",
    transform: Transform = "raw",
    alpha: float = 0.05,
) -> SignedRank:
    """Tests treatment minus control. `log` and `normalize` give percent: of the ratio, or of the control's median."""
    if not len(treatment):
        raise ValueError("empty input")
    if len(treatment) != len(control) and (len(control) or transform != "raw"):
        raise ValueError("unequal lengths")
    x, y = np.asarray(treatment, float), np.asarray(control if len(control) else 0, float)
    result = signed_rank(np.log(x) - np.log(y) if transform == "log" else x - y, alternative, alpha)
    if transform == "raw":
        return result
    with np.errstate(all="ignore"):
        change = np.expm1(result[:3]) if transform == "log" else np.array(result[:3]) / abs(median(control))
    estimate, low, high = (100 * change).tolist()
    return SignedRank(estimate, low, high, result.p, result.confidence)


def signed_rank(differences: Floats, alternative: Alternative = "two-sided", alpha: float = 0.05) -> SignedRank:
    moved = differences[differences != 0]
    if not len(moved):
        result = SignedRank(math.nan, math.nan, math.nan, math.nan if alternative == "two-sided" else 1.0, 0.0)
    elif len(differences) < EXACT_BELOW and len(set(np.abs(moved).tolist())) == len(differences):
        result = _exact(moved, alternative, alpha)
    else:
        result = _approximate(moved, alternative, alpha)
    if alternative == "less":
        return result._replace(low=-math.inf)
    if alternative == "greater":
        return result._replace(high=math.inf)
    return result


def rank_sum_cdf(total: float, n: int) -> float:
    """The chance that a random subset of 1..n sums to `total` or less."""
    table = _cumulative(n)
    return 0.0 if total < 0 else float(table[min(int(total), len(table) - 1)])


@cache
def rank_sum_quantile(probability: float, n: int) -> int:
    return int(np.searchsorted(_cumulative(n), probability))


@cache
def _cumulative(n: int) -> Floats:
    ways = np.zeros(n * (n + 1) // 2 + 1)
    ways[0] = 1
    for rank in range(1, n + 1):
        ways[rank:] = ways[rank:] + ways[:-rank]
    return np.cumsum(ways) / 2.0**n


@cache
def _index_pairs(n: int) -> tuple[NDArray[np.intp], ...]:
    return np.triu_indices(n)


def _p(less: float, greater: float, alternative: Alternative) -> float:
    return {"less": less, "greater": greater, "two-sided": min(1.0, 2 * min(less, greater))}[alternative]


def _exact(d: Floats, alternative: Alternative, alpha: float) -> SignedRank:
    n, tails = len(d), 2 if alternative == "two-sided" else 1
    first, second = _index_pairs(n)
    averages = np.sort(d[first] + d[second]) / 2
    count = len(averages)
    positive_ranks = count - int(averages.searchsorted(0))  # Tukey: the rank sum counts the positive averages.
    less, greater = rank_sum_cdf(positive_ranks, n), rank_sum_cdf(count - positive_ranks, n)
    p = _p(less, greater, alternative)
    k = max(1, rank_sum_quantile(alpha / tails, n))
    middle = (averages[(count - 1) // 2] + averages[count // 2]) / 2
    return SignedRank(middle, averages[k - 1], averages[count - k], p, 1 - tails * rank_sum_cdf(k - 1, n))


def _z(d: Floats, alternative: Alternative | None) -> float:
    """The standardised rank sum, with the continuity correction for `alternative` if there is one."""
    d = d[d != 0]
    n, sizes = len(d), np.abs(d)
    ordered = np.sort(sizes)
    below, through = ordered.searchsorted(sizes, "left"), ordered.searchsorted(sizes, "right")
    excess = float((below + through + 1) @ (d > 0)) / 2 - n * (n + 1) / 4
    ties = through - below
    variance = n * (n + 1) * (2 * n + 1) / 24 - float(ties @ ties - n) / 48
    correction = {None: 0.0, "greater": 0.5, "less": -0.5, "two-sided": math.copysign(0.5, excess) if excess else 0.0}
    return (excess - correction[alternative]) / math.sqrt(variance)


def _approximate(d: Floats, alternative: Alternative, alpha: float) -> SignedRank:
    from scipy.optimize import brentq  # Slow to import, and only ties or long runs need it.

    z = _z(d, alternative)
    less, greater = math.erfc(-z / math.sqrt(2)) / 2, math.erfc(z / math.sqrt(2)) / 2
    p = _p(less, greater, alternative)
    least, most = float(d.min()), float(d.max())
    if least == most:
        return SignedRank(least, math.nan, math.nan, p, 0.0)
    z_least, z_most = _z(d - least, alternative), _z(d - most, alternative)

    def shift_where(target: float, correction: Alternative | None) -> float:
        return brentq(lambda shift: _z(d - shift, correction) - target, least, most, xtol=1e-4)

    reach = {"greater": z_least, "less": -z_most, "two-sided": min(z_least, -z_most)}[alternative]
    while alpha < 1 and reach < NormalDist().inv_cdf(1 - alpha / 2):
        alpha *= 2
    estimate = shift_where(0, None)
    if alpha >= 1:
        return SignedRank(estimate, float(np.median(d)), float(np.median(d)), p, 0.0)
    quantile = NormalDist().inv_cdf(1 - alpha / 2 if alternative == "two-sided" else 1 - alpha)
    low = -math.inf if alternative == "less" else shift_where(quantile, alternative)
    high = math.inf if alternative == "greater" else shift_where(-quantile, alternative)
    return SignedRank(estimate, low, high, p, 1 - alpha)
