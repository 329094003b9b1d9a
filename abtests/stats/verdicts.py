"""Better, worse, same or inconclusive? Judges a family of benchmarks together, so that luck does not add up."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from abtests.stats.estimates import Estimates, Samples, Test, estimate_paired, estimate_unpaired
from abtests.stats.student import critical_t
from ingest.arrays import Flags, Floats, finite_or_none

Verdict = Literal["better", "worse", "same", "inconclusive"]

ALPHA = 0.05
DEFAULT_THRESHOLD = 2.0


@dataclass(frozen=True)
class Rules:
    threshold: float = DEFAULT_THRESHOLD  # Percent.
    test: Test = "log-t"  # For pairs only.
    looks: int = 1  # How many times the same growing data may be judged. Each look gets an equal share of ALPHA.


class Change(NamedTuple):
    """One benchmark's result. The numbers are the test's own, at 95%; None where there is none."""

    verdict: Verdict
    pairs: int
    percent: float | None
    low: float | None
    high: float | None
    p: float | None
    confidence: float  # What the interval achieves; below 0.95 for Wilcoxon with few pairs.
    significant: bool  # It differs from zero, allowing for the number of benchmarks and looks.
    pairs_needed: int | None  # When inconclusive: about how many pairs in all would settle it.


def compare_paired(
    base: Samples, new: Samples, lower_is_better: Sequence[bool] | bool = True, rules: Rules | None = None
) -> list[Change]:
    """A Change per row. `base[i][k]` and `new[i][k]` are pair k of benchmark i."""
    rules = rules or Rules()
    return _judge(partial(estimate_paired, base, new, rules.test), lower_is_better, rules, rules.test == "wilcoxon")


def compare_unpaired(
    base: Samples, new: Samples, lower_is_better: Sequence[bool] | bool = True, rules: Rules | None = None
) -> list[Change]:
    """A Change per row, from independent samples of any sizes. One value a side is always inconclusive."""
    return _judge(partial(estimate_unpaired, base, new), lower_is_better, rules or Rules(), by_ranks=False)


def least_pairs_for_ranks(benchmarks: int, looks: int = 1) -> int:
    """The fewest pairs with which Wilcoxon's test can single out one of so many benchmarks: its p is 2/2ⁿ at best."""
    return math.ceil(math.log2(2 * max(benchmarks, 1) * looks / ALPHA))


def holm(p: Floats, alpha: float) -> Flags:
    """Which p-values stand, with at most `alpha` chance that any does by luck. NaN is not a test."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    stands = np.zeros(len(p), bool)
    stands[order] = np.logical_and.accumulate(p[order] * np.arange(len(order), 0, -1) <= alpha)
    return stands


def _judge(
    estimate: Callable[[float], Estimates], lower_is_better: Sequence[bool] | bool, rules: Rules, by_ranks: bool
) -> list[Change]:
    found = estimate(ALPHA)
    alpha = ALPHA / rules.looks
    # With ties, the normal approximation claims more than five pairs can show: hold it to the exact floor.
    significant = holm(np.maximum(found.p, found.least_p), alpha)
    # Rounded, so that 100 to 102 reaches a threshold of 2 whatever the last bit of the logarithm.
    changed = significant & (np.abs(found.percent).round(9) >= rules.threshold)
    # "All are the same" is wrong only if one claim is, so `same` needs no correction for the number of benchmarks.
    wide = found if rules.looks == 1 else estimate(alpha)
    same = (wide.low >= -rules.threshold) & (wide.high <= rules.threshold) & (wide.confidence >= 1 - alpha)
    worse = (found.percent > 0) == np.asarray(lower_is_better)
    verdicts = np.select([changed & worse, changed, same], ["worse", "better", "same"], "inconclusive")

    tested = max(1, int(np.count_nonzero(~np.isnan(found.p))))
    needed = _pairs_needed(found, rules.threshold, alpha, tested)
    if by_ranks:
        past_threshold = np.abs(found.percent) >= rules.threshold
        floors = least_pairs_for_ranks(tested, rules.looks), least_pairs_for_ranks(1, rules.looks)
        needed = np.maximum(needed, np.where(past_threshold, *floors))
    needed[changed | same] = np.nan
    columns = (
        verdicts.tolist(),
        found.count.astype(int).tolist(),
        *map(finite_or_none, (found.percent, found.low, found.high, found.p)),
        found.confidence.tolist(),
        significant.tolist(),
        [count and int(count) for count in finite_or_none(needed)],
    )
    return list(map(Change._make, zip(*columns, strict=True)))


@np.errstate(all="ignore")
def _pairs_needed(found: Estimates, threshold: float, alpha: float, tested: int) -> Floats:
    """The pairs at which the interval would leave zero, or fit inside the threshold, if noise and estimate held."""
    size = np.abs(found.percent)
    # An estimate that lands just under the threshold will not stay there, so ask for no more than its error warrants.
    room = np.maximum(threshold - size, np.minimum(found.spread / np.sqrt(found.count), threshold / 2))
    needed = np.where(
        size >= threshold,
        _pairs_for(100 * np.log1p(size / 100) / found.spread, alpha / tested),
        _pairs_for(room / found.spread, alpha),
    )
    return np.maximum(needed, found.count + 1)


def _pairs_for(margin: Floats, alpha: float) -> Floats:
    """The pairs that shrink an interval's half-width to `margin` standard deviations."""
    counts = np.arange(2.0, 201)
    reached = np.searchsorted(-critical_t(counts - 1, alpha) / np.sqrt(counts), -margin)
    return np.where(reached < len(counts), reached + 2, np.ceil((NormalDist().inv_cdf(alpha / 2) / margin) ** 2) + 2)
