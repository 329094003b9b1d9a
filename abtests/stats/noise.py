"""What the past runs of many series say of their noise. Arrays have a row per series, and NaN where it has no run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from alerts.detection.robust import SIGMA_PER_MEAN_JUMP
from ingest.arrays import Floats, Ints

FEWEST_JUMPS = 3
DEGREES_PER_JUMP = 0.6  # Successive differences overlap, so each is worth less than a free run.
FREAK = 1.3  # A push counts for at most this many times the next most surprising, so that one bad day hides nothing.
LONGEST_STRAY = 3  # Runs. What lasts longer is taken for a change and its revert.


class Noise(NamedTuple):
    deviation: Floats  # Zero where there are no degrees.
    degrees: Floats


def padded(rows: Sequence[Any], least_width: int = 1) -> Floats:
    """Rows of any lengths, with their ends in line."""
    lengths = np.fromiter(map(len, rows), np.intp, len(rows))
    width = max(least_width, int(lengths.max(initial=0)))
    table = np.full((len(rows), width), np.nan)
    if lengths.any():
        table[np.arange(width) >= width - lengths[:, None]] = np.concatenate(rows)
    return table


def count(table: Floats) -> Ints:
    return np.count_nonzero(~np.isnan(table), axis=1)


def at(table: Floats, columns: Ints) -> Floats:
    return table[np.arange(len(table)), np.maximum(columns, 0)]


def usual_noise(jumps: Floats) -> Noise:
    """From the differences between successive runs. The largest fifth may be steps or strays, and are capped."""
    sizes, known = np.sort(np.abs(jumps), axis=1), count(jumps)
    capped = np.minimum(sizes, 2 * at(sizes, 4 * (known - 1) // 5)[:, None])
    deviation = SIGMA_PER_MEAN_JUMP * np.nansum(capped, axis=1) / np.maximum(known, 1)
    is_known = known >= FEWEST_JUMPS
    return Noise(deviation * is_known, DEGREES_PER_JUMP * known * is_known)


def stray_limits(jumps: Floats, pushes: Floats, least: Floats) -> Floats:
    """How far a lone run of each series must lie to be more than a stray. Moves below `least` do not matter.

    Real noise has far longer tails than a bell curve, and among hundreds of series some run usually lands in one. So
    each past push is scored by its most surprising stray in any series, and a lone run must beat the highest score.
    """
    strays = _strays(np.nan_to_num(jumps))
    third, second = np.sort(strays, axis=1)[:, -3:-1].T
    # A stray is measured against the second largest of the others, as a new run is: one freak then hides nothing.
    usual = np.maximum(np.where(strays >= second[:, None], third[:, None], second[:, None]), least[:, None])
    matters = (strays >= least[:, None]) & (strays > 0) & (usual > 0) & ~np.isnan(pushes)
    distinct, push = np.unique(pushes[matters], return_inverse=True)
    scores = np.zeros(len(distinct) + 2)
    np.maximum.at(scores, push, strays[matters] / usual[matters])
    runner_up, highest = np.sort(scores)[-2:]
    return min(highest, FREAK * runner_up) * np.maximum(second, least)


def _strays(jumps: Floats) -> Floats:
    """The part of each jump that the next few runs took back."""
    size, back = np.abs(jumps), np.zeros_like(jumps)
    against = -np.sign(jumps)
    for lag in range(1, LONGEST_STRAY + 1):
        np.maximum(back[:, :-lag], against[:, :-lag] * jumps[:, lag:], out=back[:, :-lag])
    return np.minimum(size, back)
