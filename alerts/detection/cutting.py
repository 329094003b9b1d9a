"""Cuts windows out of histories, many at once, since NumPy's cost is per call rather than per run.

Each window is a row, padded to the longest. Rows are summed from left to right, so padding alters no digit.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from alerts.detection.machines import level_out
from alerts.detection.model import History
from alerts.detection.robust import SIGMA_PER_MEAN_JUMP, middle
from alerts.detection.window import SHORTEST_LEVEL, Window
from ingest.arrays import Flags, Floats, Ints

CLIP = 2.0  # Standard deviations from the running median.
PENALTY = 50.0  # What one more level must explain, in squared standard deviations.
MODAL = 8.0  # The 85th percentile of the jumps over the 25th. In normal noise it is 4.5.
SIDE = SHORTEST_LEVEL - 1  # Runs on either side in the running median, which thus keeps levels and drops spikes.


def cut(stretches: Sequence[tuple[History, int, int]]) -> list[Window]:
    """A window for each history, first run and stop."""
    if not stretches:
        return []
    runs, levelled, pushes, switches = zip(*(_usable(*stretch) for stretch in stretches), strict=True)
    lengths = np.array([len(each) for each in runs])
    rows, inside = np.arange(len(runs)), np.arange(max(2, lengths.max())) < lengths[:, None]
    values, push = np.zeros(inside.shape), np.zeros(inside.shape, np.int64)
    values[inside], push[inside] = np.concatenate(levelled), np.concatenate(pushes)
    jumps, new_push = np.abs(values[:, 1:] - values[:, :-1]), (push[:, 1:] != push[:, :-1]) & inside[:, 1:]
    same_push = inside[:, 1:] & ~new_push
    has_retriggers = same_push.any(axis=1)

    noise, mode_width = _scatter(jumps, inside[:, 1:])
    run_noise, weights, run_weight = noise, np.ones(values.shape), np.ones(len(runs))
    if has_retriggers.any():
        # Runs of one push share its build, so they count for less where pushes differ more than their runs do.
        (within, _), (between, width_between) = _scatter(jumps, same_push), _scatter(jumps, new_push)
        count = new_push.sum(axis=1) + 1
        differ = (between > within) & (count >= SHORTEST_LEVEL) & (lengths - count >= 2 * SHORTEST_LEVEL)
        shared = 1 - np.divide(within, between, out=np.ones(len(runs)), where=differ) ** 2
        weights = 1 / (1 + (_runs_of_push(new_push, inside) - 1) * shared[:, None])
        run_weight = weights.cumsum(axis=1)[rows, lengths - 1] / lengths
        noise, mode_width = np.where(differ, between, noise), np.where(count > 40, width_between, mode_width)

    smooth = _running_median(values, lengths)
    centre = smooth[rows, lengths // 2]
    smooth = np.where(inside, smooth, centre[:, None])
    # The floor keeps the sums of squares exact enough where there is no noise at all.
    unit = np.maximum(noise, 1e-6 * np.ptp(smooth, axis=1))
    unit[unit == 0] = 1
    reach = CLIP * noise[:, None]
    scores = (np.minimum(np.maximum(values, smooth - reach), smooth + reach) - centre[:, None]) / unit[:, None]
    totals = np.zeros((len(runs), inside.shape[1] + 1))
    scores.cumsum(axis=1, out=totals[:, 1:])
    penalty = PENALTY / run_weight

    # In the order of the window's fields.
    figures = centre, unit, noise, run_noise, mode_width, run_weight, penalty, has_retriggers
    by_row = zip(*(each.tolist() for each in (lengths, *figures, _is_flat(totals, lengths, penalty))), strict=True)
    return [
        Window(
            stretches[row][0].settings,
            runs[row],
            switches[row],
            levelled[row],
            jumps[row, : length - 1],
            new_push[row, : length - 1],
            weights[row, :length],
            scores[row, :length],
            totals[row, : length + 1],
            *rest,
        )
        for row, (length, *rest) in enumerate(by_row)
    ]


def _usable(history: History, first: int, stop: int) -> tuple[Sequence[int], Floats, Ints, list[int]]:
    runs, values, switches = level_out(history, first, stop)
    return runs, values, history.pushes[first:stop] if len(runs) == stop - first else history.pushes[runs], switches


def _scatter(jumps: Floats, chosen: Flags) -> tuple[Floats, Floats]:
    """From some jumps of each row: its noise, and the width of its modes from the small jumps that stay in one."""
    ordered, count, rows = np.where(chosen, jumps, np.inf), chosen.sum(axis=1), np.arange(len(jumps))
    ordered[count == 0], count = 0, np.maximum(count, 1)
    ordered.sort()
    least, small, usual, large = ordered[rows, [count // 7, count // 4, 4 * (count - 1) // 5, 17 * count // 20]]
    capped = np.minimum(ordered, 1.5 * usual[:, None])  # The largest are steps and outliers.
    noise = SIGMA_PER_MEAN_JUMP * (capped.cumsum(axis=1)[rows, count - 1] / count)
    return noise, np.where(least > 0, np.minimum(1.5 * small, 2.5 * least), small) * (large > MODAL * small)


def _runs_of_push(new_push: Flags, inside: Flags) -> Ints:
    """For each run, how many its push has."""
    begins = ~inside
    begins[:, 0], begins[:, 1:] = True, begins[:, 1:] | new_push
    counts = np.diff(np.flatnonzero(begins), append=begins.size)
    return counts.repeat(counts).reshape(begins.shape)


def _running_median(values: Floats, lengths: Ints) -> Floats:
    """Mirrored at each row's ends."""
    rows, last, beyond = np.arange(len(values))[:, None], lengths[:, None] - 1, np.arange(1, SIDE + 1)
    flat = np.zeros((size := len(values) * (values.shape[1] + 2 * SIDE)) + 2 * SIDE)
    padded = flat[:size].reshape(len(values), -1)
    padded[:, SIDE:-SIDE] = values
    padded[rows, SIDE - beyond] = values[rows, np.minimum(beyond, last)]
    padded[rows, SIDE + last + beyond] = values[rows, np.maximum(last - beyond, 0)]
    return middle([flat[at : at + size] for at in range(2 * SIDE + 1)]).reshape(padded.shape)[:, : values.shape[1]]


def _is_flat(totals: Floats, lengths: Ints, penalty: Floats) -> Flags:
    """Whether no split can pay its penalties. A row with one level is the slowest to search, and this takes one pass.

    A level of n runs whose scores sum to s above the row's mean explains s²/n. A split cannot pay if its two outer
    levels together explain less than a penalty, and so does each inner one.
    """
    before, length = np.arange(totals.shape[1], dtype=np.float64), lengths[:, None]
    sums = (totals - before * (totals[np.arange(len(totals))[:, None], length] / length)) * (before < length)
    squares = sums * sums
    outer = (squares / np.maximum(before, 1)).max(axis=1) + (squares / np.maximum(length - before, 1)).max(axis=1)
    flat = outer < penalty
    # The bar for an inner |s| is √(penalty · n). Held against a chord of that curve, the worst level is found as the
    # highest rise of a walk, without trying each.
    roots: list[float | Floats] = [SHORTEST_LEVEL**0.5, 5, np.sqrt(np.maximum(lengths, 36))]  # Of n.
    for low, high in pairwise(roots):
        slope = np.sqrt(penalty) / (low + high)
        walks = np.stack([sums[flat], -sums[flat]]) - slope[flat, None] * before
        flat[flat] = (walks - np.minimum.accumulate(walks, axis=2)).max(axis=(0, 2)) < (slope * low * high)[flat]
    return flat | (lengths < 2 * SHORTEST_LEVEL)
