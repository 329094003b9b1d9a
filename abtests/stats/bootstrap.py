"""The chances behind the dashboard's heat map."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from abtests.stats.wilcoxon import Floats

RESAMPLES = 10_000
LONGEST_RESAMPLED = 200  # Past this, a resampled mean is normal to the eye, and is drawn as such.
STEPS = np.arange(-80, 81, 5)  # Percent.


def chances_beyond(base: Sequence[float], new: Sequence[float], *, paired: bool) -> Floats:
    """For each of STEPS, the share of resamples whose mean changed by more: below a negative step, else above it.

    Pairs are resampled whole. With few values the bootstrap is too sure of itself, so verdicts do not use it.
    """
    old, now = _resampled_means(base, 0), _resampled_means(new, 0 if paired else 1)
    with np.errstate(all="ignore"):
        changes = np.sort(np.where(now == old, 0, 100 * (now - old) / np.abs(old)))
    below, above = changes.searchsorted(STEPS, "left"), RESAMPLES - changes.searchsorted(STEPS, "right")
    return np.where(STEPS < 0, below, above) / RESAMPLES


def _resampled_means(values: Sequence[float], seed: int) -> Floats:
    if len(values) > LONGEST_RESAMPLED:
        error = np.std(values) / np.sqrt(len(values))
        return np.random.default_rng(seed).normal(np.mean(values), error, RESAMPLES)
    return np.einsum("ij,j", _weights(len(values), seed), values)


@lru_cache(maxsize=8)
def _weights(count: int, seed: int) -> Floats:
    return np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES) / count
