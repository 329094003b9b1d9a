"""Takes the differences between machine models out of a stretch of runs."""

from collections.abc import Sequence

import numpy as np

from alerts.detection.model import History
from alerts.detection.robust import median, running_median
from ingest.arrays import Floats, Ints

FEWEST_RUNS = 3  # That tell a model's level.
FOR_GOOD = 8  # Runs on either side of a switch of hardware. Fewer may be a lucky draw.


def level_out(history: History, first: int, stop: int) -> tuple[Sequence[int], Floats, list[int]]:
    """The runs that can be used, their values as on the commonest model, and where the hardware switched for good.

    No model runs on both sides of such a switch, so the difference across it stays in.
    """
    values, machines = history.values[first:stop], history.machines[first:stop]
    if machines.argmin() == machines.argmax():  # All alike.
        return range(first, stop), values, []
    models = np.sort(machines).searchsorted(machines)  # Small numbers, in the same order.
    common = np.bincount(models)[models] >= FEWEST_RUNS
    if 2 * np.count_nonzero(common) <= len(values):  # These are names of hosts rather than of models.
        return range(first, stop), values, []
    kept, values, models = common.nonzero()[0] + first, values[common], models[common]
    groups = [(models == model).nonzero()[0] for model in dict.fromkeys(models.tolist())]  # By their first runs.
    switches: list[int] = []
    eras: list[list[Ints]] = [[]]
    used_until = began = 0
    for runs in groups:
        if used_until <= (start := int(runs[0])) and began + FOR_GOOD <= start <= len(models) - FOR_GOOD:
            switches.append(began := start)
            eras.append([])
        eras[-1].append(runs - began)
        used_until = max(used_until, int(runs[-1]) + 1)
    edges = [0, *switches, len(values)]
    parts = [_level(values[low:high], era) for low, high, era in zip(edges, edges[1:], eras, strict=False)]
    return kept.tolist(), np.concatenate(parts), switches


def _level(values: Floats, groups: list[Ints]) -> Floats:
    """`groups` has the runs of each model."""
    if len(groups) == 1:
        return values
    commonest, *others = sorted(groups, key=len, reverse=True)
    by_ratio = values[values.argmin()] > 1e-12 * abs(values[values.argmax()])  # A slower machine multiplies times.
    original = np.log(values) if by_ratio else values
    levelled, placed = original.copy(), commonest
    for runs in others:
        # Runs side by side saw nearly the same code, so a step elsewhere does not bias the offset.
        right = placed.searchsorted(runs)
        beside, own = placed.take(np.concatenate([right - 1, right]), mode="clip"), np.concatenate([runs, runs])
        distance = np.abs(own - beside)
        close = distance <= distance[distance.argmin()] + 3
        levelled[runs] -= median((levelled[own] - levelled[beside])[close])
        placed = np.sort(np.concatenate([placed, runs]))
    residuals = levelled - running_median(levelled, 15)
    usual = median(residuals[commonest])
    for runs in others:
        levelled[runs] -= median(residuals[runs]) - usual
    return values * np.exp(levelled - original) if by_ratio else levelled
