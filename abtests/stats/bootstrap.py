"""The chances behind the dashboard's heat map."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ingest.arrays import Floats

RESAMPLES = 10_000
LONGEST_RESAMPLED = 200  # Past this, a resampled mean is normal to the eye, and is drawn as such.
STEPS = np.arange(0, 81, 5)  # Percent.


def chances_beyond(base: Sequence[float], new: Sequence[float], *, paired: bool) -> tuple[Floats, Floats]:
    """For each of STEPS, the shares of resamples whose mean fell by more, and rose by more.

    Pairs are resampled whole. With few values the bootstrap is too sure of itself, so verdicts do not use it.
    """
    old, now = _resampled_means(base, 0), _resampled_means(new, 0 if paired else 1)
    with np.errstate(all="ignore"):
        changes = np.sort(np.where(now == old, 0, 100 * (now - old) / np.abs(old)))
    return changes.searchsorted(-STEPS, "left") / RESAMPLES, 1 - changes.searchsorted(STEPS, "right") / RESAMPLES


def _resampled_means(values: Sequence[float], seed: int) -> Floats:
    if len(values) > LONGEST_RESAMPLED:
        error = np.std(values) / np.sqrt(len(values))
        return np.random.default_rng(seed).normal(np.mean(values), error, RESAMPLES)
    return np.einsum("ij,j", _weights(len(values), seed), values)


@lru_cache(maxsize=8)
def _weights(count: int, seed: int) -> Floats:
    return np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES) / count
