"""How much did each benchmark change? Estimates with intervals, for many benchmarks at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abtests.stats.student import critical_t, two_sided_p
from abtests.stats.wilcoxon import signed_rank
from ingest.arrays import Flags, Floats

Test = Literal["log-t", "t", "wilcoxon"]
Samples = Sequence[Sequence[float]]  # A row per benchmark. Rows may differ in length; the values are finite.


@dataclass(frozen=True)
class Estimates:
    """An element per benchmark; NaN where the data cannot say. A change from zero is infinitely many percent."""

    count: Floats  # Pairs, or the values on the smaller side.
    percent: Floats
    low: Floats
    high: Floats
    p: Floats
    least_p: Floats  # The strongest evidence that so few pairs can give.
    confidence: Floats  # What the interval achieves.
    spread: Floats  # The standard deviation of one pair's change, in percent.


class _Rows(NamedTuple):
    """Rows of unequal length, laid end to end."""

    values: Floats
    row: NDArray[np.intp]
    length: Floats

    @classmethod
    def of(cls, samples: Samples) -> "_Rows":
        lengths = np.fromiter(map(len, samples), np.intp, len(samples))
        values = np.fromiter(chain.from_iterable(samples), float, int(lengths.sum()))
        return cls(values, np.repeat(np.arange(len(samples)), lengths), lengths.astype(float))

    def sum(self, terms: Floats | Flags) -> Floats:
        return np.bincount(self.row, terms, len(self.length)).astype(float)

    def mean_and_variance(self, terms: Floats) -> tuple[Floats, Floats]:
        mean = self.sum(terms) / self.length
        mean += self.sum(terms - mean[self.row]) / self.length  # So that equal values have exactly no variance.
        variance = self.sum((terms - mean[self.row]) ** 2) / (self.length - 1)
        return mean, np.where(self.length > 1, variance, np.nan)


class _Scale(NamedTuple):
    """What a row's differences are: log ratios, or else multiples of `divisor`."""

    is_log: Flags
    divisor: Floats

    def percent(self, change: Floats) -> Floats:
        return 100 * np.where(self.is_log, np.expm1(change), np.where(change == 0, 0, change / self.divisor))


@np.errstate(all="ignore")
def estimate_paired(base: Samples, new: Samples, test: Test = "log-t", alpha: float = 0.05) -> Estimates:
    """`t` averages percent changes, which leans upwards in noise: doubling is +100% and halving only -50%.

    The other tests take log ratios. Rows with no ratios (zero or negative values) use differences instead.
    """
    before, after = _Rows.of(base), _Rows.of(new)
    if not np.array_equal(before.length, after.length):
        raise ValueError("unequal lengths")
    if test == "t":
        has_ratios = before.sum(before.values == 0) == 0
        ratios = (after.values - before.values) / np.abs(before.values)
    else:
        has_ratios = _all_positive(before, after)
        ratios = np.log(after.values) - np.log(before.values)
    differences = np.where(has_ratios[before.row], ratios, after.values - before.values)
    scale = _Scale(has_ratios & (test != "t"), _divisors(base, has_ratios))
    mean, variance = before.mean_and_variance(differences)
    if test == "wilcoxon":
        return _signed_ranks(before._replace(values=differences), np.sqrt(variance), scale, alpha)
    return _student(mean, np.sqrt(variance / before.length), before.length - 1, before.length, scale, alpha)


@np.errstate(all="ignore")
def estimate_unpaired(base: Samples, new: Samples, alpha: float = 0.05) -> Estimates:
    """Welch's t on logarithms. A lone value is taken to be as noisy as the other side; two have no interval."""
    before, after = _Rows.of(base), _Rows.of(new)
    is_log = _all_positive(before, after)
    (old_mean, old_variance), (new_mean, new_variance) = (
        side.mean_and_variance(np.where(is_log[side.row], np.log(side.values), side.values)) for side in (before, after)
    )
    m, n = before.length, after.length
    old_share = np.where(m == 1, new_variance, old_variance) / m
    new_share = np.where(n == 1, old_variance, new_variance) / n

    def freedom(old: Floats, new: Floats) -> Floats:
        return (old + new) ** 2 / (old**2 / (m - 1) + new**2 / (n - 1))

    # A small side that happens to look quiet would borrow the large side's degrees of freedom: cap them.
    degrees = np.fmin(freedom(old_share, new_share), freedom(1 / m, 1 / n))
    count = np.minimum(m, n)
    degrees = np.where(count == 1, m + n - 2, degrees)
    scale = _Scale(is_log, _divisors(base, is_log))
    return _student(new_mean - old_mean, np.sqrt(old_share + new_share), degrees, count, scale, alpha)


def _all_positive(before: _Rows, after: _Rows) -> Flags:
    return before.sum(before.values <= 0) + after.sum(after.values <= 0) == 0


def _divisors(base: Samples, has_ratios: Flags) -> Floats:
    divisors = np.ones(len(base))
    for row in np.flatnonzero(~has_ratios).tolist():
        divisors[row] = abs(median(base[row])) if len(base[row]) else np.nan
    return divisors


def _student(change: Floats, error: Floats, degrees: Floats, count: Floats, scale: _Scale, alpha: float) -> Estimates:
    margin = critical_t(degrees, alpha) * error
    return Estimates(
        count=count,
        percent=scale.percent(change),
        low=scale.percent(change - margin),
        high=scale.percent(change + margin),
        p=two_sided_p(change, error, degrees),
        least_p=np.zeros(len(count)),
        confidence=np.where(np.isnan(margin), 0, 1 - alpha),
        spread=100 * error * np.sqrt(count) / scale.divisor,
    )


def _signed_ranks(differences: _Rows, deviation: Floats, scale: _Scale, alpha: float) -> Estimates:
    count = differences.length
    table = np.zeros((len(count), 5))
    ends = np.cumsum(count).astype(int).tolist()
    for row, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        table[row] = signed_rank(differences.values[start:end], alpha=alpha)
    moved = differences.sum(differences.values != 0)
    # The test drops zeros and has nothing left to say of identical sides; the sign test's interval does.
    identical = (moved == 0) & (count > 0)
    table[identical, :4] = (0, 0, 0, 1)
    table[identical, 4] = 1 - 2 * 0.5 ** count[identical]
    table[count < 2, 1:] = (np.nan, np.nan, np.nan, 0)
    change, low, high, p, confidence = table.T
    return Estimates(
        count=count,
        percent=scale.percent(change),
        low=scale.percent(low),
        high=scale.percent(high),
        p=p,
        least_p=2 * 0.5**moved,
        confidence=confidence,
        spread=100 * deviation / scale.divisor,
    )
