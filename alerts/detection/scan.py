"""Rules out most runs cheaply, for a whole batch at once, and leaves a few that deserve a closer look.

The scan looks only backwards, so a new push never alters what it said of earlier ones.
"""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import rank_filter

from alerts.detection.model import History
from alerts.detection.robust import middle
from alerts.detection.thresholds import least
from ingest.arrays import Flags, Floats, Ints

T = TypeVar("T", bound=np.generic)

SHORT, LONG = 5, 23  # Runs in the two baselines.
MEMORY = 60  # Pushes after which a machine model's runs no longer make a baseline.
LAG = 40  # Pushes in each of the two stretches over which a drift must move.
# How far out a sign must be: a share of the threshold, and a multiple of the noise's spread.
SUDDEN = 0.75, 2.2  # Three runs in a row, from the short baseline.
LASTING = 0.8, 0.9  # Most of eleven runs, from the long one.
CREEP = 1.0, 1.3  # The long baseline, from where it was LAG pushes ago.
DRIFT = 0.44, 0.6  # That, plus the move in the LAG pushes before, unless one of them is nearly all.
COVER = 16  # Signs within this many runs of a suspect are left to the look at it.
PAUSE = 12  # Runs without a sign, after which the next one is news.
BATCH = 12_000  # Runs scanned at once: their arrays then stay in the processor's cache.


def suspects(histories: Sequence[History]) -> list[list[int]]:
    """For each history, the runs at which its level seems to have just moved, or to be drifting."""
    ends = accumulate(len(history.values) for history in histories)
    batches = groupby(zip(ends, histories, strict=True), key=lambda each: each[0] // BATCH)
    return [runs for _, batch in batches for runs in _scan([history for _, history in batch])]


def _scan(histories: Sequence[History]) -> list[list[int]]:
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
        used = np.flatnonzero(chosen & known)
        places = order[used]
        for blind, own in zip(past, own_past, strict=True):
            blind[places] = own[used]
    bounds = np.array([[least(each.settings.threshold, level) for level in (0, 1)] for each in histories])
    fixed, share = bounds[:, 0], np.nan_to_num(bounds[:, 1]) - np.nan_to_num(bounds[:, 0])
    threshold = np.repeat(fixed, lengths) + np.repeat(share, lengths) * np.abs(past[2])
    found = np.flatnonzero(_flag(values, age, (ranks - _earlier(ranks, LONG) < 6) & (age >= LONG), past, threshold))
    runs, cuts = age[found].tolist(), found.searchsorted(firsts).tolist()
    return [runs[cuts[index] : cuts[index + 1]] for index in range(len(histories))]


def _past(values: Floats, age: Ints, ranks: Ints) -> list[Floats]:
    """For each run: the push before, the short and the long baseline, and the long one LAG and 2 LAG pushes ago."""
    previous = np.where(age > 0, _earlier(values, 1), values)
    short = np.where(age >= SHORT, _short_median(previous), previous)
    long = np.where(age >= LONG, _trailing(previous, LONG), short)
    lagged = np.arange(len(values)) - LAG
    if ranks[-1] - ranks[0] != len(ranks) - 1:
        lagged = ranks.searchsorted(ranks - LAG)
        back = np.arange(len(values)) - ranks.searchsorted(ranks) + 1
        previous = np.where(back <= age, values[np.arange(len(values)) - back], previous)
    lagged = np.maximum(lagged, np.arange(len(values)) - np.maximum(age - LONG, 0))  # The first full baseline.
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
    short = _short_median(previous)
    long = np.where(seen >= LONG, _trailing(previous, LONG), _trailing(previous, 2 * SHORT + 1))
    long = np.where(seen > 2 * SHORT, long, short)
    lagged = [clock.searchsorted(clock - lag) for lag in (LAG, 2 * LAG)]
    return known, [previous, short, long, *(np.where(seen[index] > 2 * SHORT, long[index], long) for index in lagged)]


def _flag(values: Floats, age: Ints, crowded: Flags, past: list[Floats], threshold: Floats) -> Flags:
    previous, short, long, older, oldest = past
    jumps = np.abs(values - previous)
    # The 70th percentile of the jumps, 1.5σ of normal noise, also spans the gap between modes.
    spread = _trailing(jumps, 40, 28)
    young = np.flatnonzero(age < 40)
    # Without the last jumps, which may be retriggers of the very push that is in question.
    spread[young] = _earlier(_trailing(jumps[young], 10, 7), 3) * (age[young] >= 13)
    # Runs of one push agree more than pushes do, so a few of them are less of a sign.
    spread *= 1 + 0.6 * crowded
    sudden_bar, lasting_bar, creep_bar, drift_bar = (
        np.maximum(share * threshold, multiple * spread) for share, multiple in (SUDDEN, LASTING, CREEP, DRIFT)
    )
    moves = values - short, (values - long) * (age >= SHORT), long - older, older - oldest
    # Picks a run now and then by its neighbours alone, as every nth would depend on where the history begins.
    sampled = jumps >= _highest(jumps, 24)
    # That alone leaves a gap now and then, in which a drift's end would go unseen.
    stopgap = (jumps >= _highest(jumps, 12)) & ~_lately(sampled, age, 32)
    flags, moving = np.zeros(len(values), bool), np.zeros(len(values), bool)
    for sudden, lasting, recent, earlier in (moves, tuple(-move for move in moves)):
        out = _count(sudden > sudden_bar, 3) == 3
        away = (_count(lasting > lasting_bar, 11) > 5) & (age >= 11)
        crept = recent > creep_bar
        drifting = (recent + earlier > drift_bar) & (5 * recent > earlier) & (5 * earlier > recent)
        stepping = out | away
        flags |= out & ~_earlier(out, 1)
        flags |= away & ~_lately(stepping, age)
        flags |= crept & ~_lately(crept, age) & ~_lately(stepping, age, LAG) & ~away
        flags |= sampled & (drifting | (away & ~_lately(out | ~away, age)))
        flags |= stopgap & drifting & crept
        moving |= stepping
    strange = _strange(values, jumps, threshold, spread) & (age >= 40)
    flags |= strange & ~moving & ~_lately(moving | strange, age)
    # One move often gives several signs. The look at the first covers those that follow closely.
    return flags & ~_lately(flags & ~_lately(flags, age, COVER), age, COVER)


def _strange(values: Floats, jumps: Floats, threshold: Floats, spread: Floats) -> Flags:
    """Whether a series has modes, and nearly all of the last runs are in none of them."""
    far = _count(jumps < spread / 4, 40) > 10
    bar = np.maximum(0.6 * threshold, spread / 7)
    for by in range(PAUSE, PAUSE + 8):
        far[by:] &= np.abs(values[by:] - values[:-by]) > bar[by:]
    return _count(far, 8) >= 6


def _count(flags: Flags, width: int) -> NDArray[np.uint8]:
    """How many are flagged of each run and those before it."""
    if width == 1:
        return flags.view(np.uint8)
    half = _count(flags, width // 2)
    both = half + _earlier(half, width // 2)
    return both + _earlier(flags, width - 1) if width % 2 else both


def _highest(values: Floats, width: int) -> Floats:
    """The greatest of each value and those before it."""
    if width == 1:
        return values
    half = _highest(values, (width + 1) // 2)
    return np.maximum(half, _earlier(half, width // 2))


def _earlier(values: NDArray[T], by: int) -> NDArray[T]:
    shifted = np.empty_like(values)
    shifted[:by], shifted[by:] = 0, values[:-by]
    return shifted


def _trailing(values: Floats, width: int, rank: int | None = None) -> Floats:
    """The median, or another rank, of each value and those before it."""
    padded = np.concatenate([values, np.zeros(width)])  # SciPy's quick filter needs an input as long as its window.
    return rank_filter(padded, width // 2 if rank is None else rank, width, origin=(width - 1) // 2)[: len(values)]


def _short_median(values: Floats) -> Floats:
    """As `_trailing` with a width of SHORT, but far quicker."""
    padded = np.concatenate([np.zeros(SHORT - 1), values])
    return middle([padded[at : at + len(values)] for at in range(SHORT)])


def _lately(flags: Flags, age: Ints, runs: int = PAUSE) -> Flags:
    """Whether any of the runs just before is flagged."""
    return _earlier(_count(flags, runs) > 0, 1) & (age > runs)
