"""Rules out most runs cheaply, for a whole batch at once, and leaves a few that deserve a closer look.

The scan looks only backwards, so a new push never alters what it said of earlier ones.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, rank_filter

from alerts.detection.model import Floats, History, Ints
from alerts.detection.thresholds import least

T = TypeVar("T", bound=np.generic)
Flags = NDArray[np.bool_]

SHORT, LONG = 5, 23  # Runs in the two baselines.
MEMORY = 60  # Pushes after which a machine model's runs no longer make a baseline.
LAG = 40  # Pushes in each of the two stretches over which a drift must move.
# How far out, in spreads of the noise: three runs in a row, the median of eleven, and each stretch of a drift.
SUDDEN, LASTING, DRIFTING = 2.0, 0.85, 0.5
COVER = 12  # A closer look covers this many later runs too.


def suspects(histories: Sequence[History]) -> list[list[int]]:
    """For each history, the runs at which its level seems to have just moved, or to be drifting."""
    lengths = [len(history.values) for history in histories]
    if not any(lengths):
        return [[] for _ in histories]
    firsts = np.cumsum([0, *lengths])
    age = np.arange(firsts[-1]) - np.repeat(firsts[:-1], lengths)
    values = np.concatenate([history.values for history in histories], dtype=np.float64)
    pushes = np.concatenate([history.pushes for history in histories])
    machines = np.concatenate([history.machines for history in histories])
    ranks = np.cumsum((pushes != _earlier(pushes, 1)) | (age == 0))
    past = _past(values, age, ranks)
    if (switches := (machines != _earlier(machines, 1)) & (age > 0)).any():
        owners = np.repeat(np.arange(len(histories)), lengths)
        mixed = np.flatnonzero(np.isin(owners, owners[switches], kind="table"))
        order = mixed[np.lexsort((machines[mixed], owners[mixed]))]
        last_switch = np.maximum.accumulate(np.where(switches, np.arange(len(values)), -1))[order]
        # Only shortly after a switch, so that a distant one has no bearing.
        chosen = (last_switch > order - age[order]) & (ranks[order] - ranks[last_switch] <= MEMORY)
        known, own_past = _own_past(values[order], machines[order], owners[order], ranks[order])
        for blind, own in zip(past, own_past, strict=True):
            blind[order[chosen & known]] = own[chosen & known]
    bounds = np.array([[least(each.settings.threshold, level) for level in (0, 1)] for each in histories])
    fixed, share = bounds[:, 0], np.nan_to_num(bounds[:, 1]) - np.nan_to_num(bounds[:, 0])
    threshold = np.repeat(fixed, lengths) + np.repeat(share, lengths) * np.abs(past[2])
    found = np.flatnonzero(_flag(values, age, (ranks - _earlier(ranks, LONG) < 6) & (age >= LONG), past, threshold))
    runs, cuts = age[found].tolist(), found.searchsorted(firsts).tolist()
    return [runs[cuts[index] : cuts[index + 1]] for index in range(len(histories))]


def _past(values: Floats, age: Ints, ranks: Ints) -> list[Floats]:
    """For each run: the push before, the short and the long baseline, and the long one LAG and 2 LAG pushes ago."""
    previous = np.where(age > 0, _earlier(values, 1), values)
    short = np.where(age >= SHORT, _trailing(previous, SHORT), previous)
    long = np.where(age >= LONG, _trailing(previous, LONG), short)
    lagged = np.arange(len(values)) - LAG
    if ranks[-1] - ranks[0] != len(ranks) - 1:
        lagged = ranks.searchsorted(ranks - LAG)
        back = np.arange(len(values)) - ranks.searchsorted(ranks) + 1
        previous = np.where(back <= age, values[np.arange(len(values)) - back], previous)
    lagged = np.maximum(lagged, np.arange(len(values)) - age)
    older = long[lagged]
    return [previous, short, long, older, older[lagged]]


def _own_past(values: Floats, machines: Ints, owners: Ints, ranks: Ints) -> tuple[Flags, list[Floats]]:
    """Whether each run's machine model has run lately, and its past on that model. Runs come sorted by model.

    A model that has not is held against the others, so that a switch of hardware is noticed.
    """
    track = np.cumsum((machines != _earlier(machines, 1)) | (owners != _earlier(owners, 1)))
    clock = ranks + track * (ranks.max() + 4 * LAG)  # Rises throughout, and leaves a long pause between tracks.
    seen = np.arange(len(values)) - clock.searchsorted(clock - MEMORY)
    known = seen >= SHORT
    previous = _earlier(values, 1)
    short = _trailing(previous, SHORT)
    long = np.where(seen >= LONG, _trailing(previous, LONG), _trailing(previous, 2 * SHORT + 1))
    long = np.where(seen > 2 * SHORT, long, short)
    lagged = [clock.searchsorted(clock - lag) for lag in (LAG, 2 * LAG)]
    return known, [previous, short, long, *(np.where(known[index], long[index], values[index]) for index in lagged)]


def _flag(values: Floats, age: Ints, crowded: Flags, past: list[Floats], threshold: Floats) -> Flags:
    previous, short, long, older, oldest = past
    jumps = np.abs(values - previous)
    # The 70th percentile of the jumps, 1.5σ of normal noise, also spans the gap between modes.
    spread = np.where(age >= 40, _trailing(jumps, 40, 28), _trailing(jumps, 11) * (age >= 11))
    # Runs of one push agree more than pushes do, so a few of them are less of a sign.
    spread *= 1 + 0.6 * crowded
    sudden_bar = np.maximum(0.6 * threshold, SUDDEN * spread)
    lasting_bar = np.maximum(0.7 * threshold, LASTING * spread)
    drift_bar = np.maximum(0.22 * threshold, DRIFTING * spread)
    sudden, lasting = values - short, _trailing(values - long, 11) * (age >= 11)
    # Picks a run now and then by its neighbours alone, as every nth would depend on where the history begins.
    sampled = jumps >= maximum_filter1d(jumps, 16, origin=7)
    flags, moving = np.zeros(len(values), bool), np.zeros(len(values), bool)
    for sign in (1, -1):
        out = sign * sudden > sudden_bar
        out &= _earlier(out, 1) & _earlier(out, 2)
        away = sign * lasting > lasting_bar
        drifting = (sign * (long - older) > drift_bar) & (sign * (older - oldest) > drift_bar)
        flags |= (out & ~_earlier(out, 1)) | (away & ~_lately(away | out, age)) | (sampled & drifting)
        flags |= (drifting & ~_lately(drifting, age)) | (sampled & away & ~_lately(out | ~away, age))
        crept = sign * (long - older) > np.maximum(threshold, 1.3 * spread)
        flags |= crept & ~_lately(crept | away | out, age) & ~away
        moving |= out | away
    mode_width = _trailing(jumps, 40, 10)
    strange = _strange(values, np.maximum(0.6 * threshold, 1.6 * mode_width)) & (age >= 40) & (spread > 4 * mode_width)
    return flags | (strange & ~moving & ~_lately(moving | strange, age))


def _strange(values: Floats, bar: Floats) -> Flags:
    """Whether nearly all of the last runs are far from each of some earlier ones: in none of the known modes."""
    far = np.ones(len(values), bool)
    for by in range(COVER, COVER + 8):
        far[by:] &= np.abs(values[by:] - values[:-by]) > bar[by:]
    count = far.astype(np.int8)
    for by in (1, 2, 4):
        count += _earlier(count, by)
    return count >= 6


def _earlier(values: NDArray[T], by: int) -> NDArray[T]:
    return np.concatenate([np.zeros(min(by, len(values)), values.dtype), values[:-by]])


def _trailing(values: Floats, width: int, rank: int | None = None) -> Floats:
    """The median, or another rank, of each value and those before it."""
    padded = np.concatenate([values, np.zeros(width)])  # SciPy's quick filter needs an input as long as its window.
    return rank_filter(padded, width // 2 if rank is None else rank, width, origin=(width - 1) // 2)[: len(values)]


def _lately(flags: Flags, age: Ints) -> Flags:
    """Whether any of the COVER runs before is flagged."""
    flags = _earlier(flags, 1)
    for by in (1, 2, 4, COVER - 8):
        flags |= _earlier(flags, by)
    return flags & (age > COVER)
