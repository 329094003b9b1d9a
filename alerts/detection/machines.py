"""Takes the differences between machine models out of a stretch of runs."""

import numpy as np

from alerts.detection.model import Floats, Ints
from alerts.detection.robust import median, running_median

FEWEST_RUNS = 3  # That tell a model's level.
FOR_GOOD = 8  # Runs on either side of a switch of hardware. Fewer may be a lucky draw.


def level_out(values: Floats, machines: Ints) -> tuple[Ints, Floats, list[int]]:
    """The runs that can be used, their values as on the commonest model, and where the hardware switched for good.

    No model runs on both sides of such a switch, so the difference across it stays in.
    """
    kept = np.arange(len(values))
    if (machines == machines[0]).all():
        return kept, values, []
    _, models, counts = np.unique(machines, return_inverse=True, return_counts=True)
    common = counts[models] >= FEWEST_RUNS
    if 2 * common.sum() <= len(values):  # These are names of hosts rather than of models.
        return kept, values, []
    kept, values, models = kept[common], values[common], models[common]
    last_run = np.zeros(len(counts), np.int64)
    np.maximum.at(last_run, models, np.arange(len(models)))
    switches = [0]
    for at in (np.flatnonzero(np.maximum.accumulate(last_run[models]) == np.arange(len(models))) + 1).tolist():
        if switches[-1] + FOR_GOOD <= at <= len(models) - FOR_GOOD:
            switches.append(at)
    parts = map(_level, np.split(values, switches[1:]), np.split(models, switches[1:]))
    return kept, np.concatenate(list(parts)), switches[1:]


def _level(values: Floats, models: Ints) -> Floats:
    _, firsts, counts = np.unique(models, return_index=True, return_counts=True)
    if len(firsts) == 1:
        return values
    groups = [np.flatnonzero(models == models[first]) for first in firsts[np.lexsort((firsts, -counts))]]
    by_ratio = values.min() > 1e-12 * abs(values.max())  # A slower machine multiplies times.
    levelled = np.log(values) if by_ratio else values.copy()
    original, placed = levelled.copy(), groups[0]
    for runs in groups[1:]:
        # Runs side by side saw nearly the same code, so a step elsewhere does not bias the offset.
        right = placed.searchsorted(runs)
        others = placed[np.concatenate([np.maximum(right - 1, 0), np.minimum(right, len(placed) - 1)])]
        own = np.concatenate([runs, runs])
        close = (distance := np.abs(own - others)) <= distance.min() + 3
        levelled[runs] -= median(levelled[own[close]] - levelled[others[close]])
        placed = np.sort(np.concatenate([placed, runs]))
    residuals = levelled - running_median(levelled, 15)
    for runs in groups[1:]:
        levelled[runs] -= median(residuals[runs]) - median(residuals[groups[0]])
    return values * np.exp(levelled - original) if by_ratio else levelled
