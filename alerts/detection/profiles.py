"""How each series behaves lately: its level, its noise, its shape and what it can reveal."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from alerts.detection.machines import level_out
from alerts.detection.model import Change, History, Profile
from alerts.detection.robust import SIGMA_PER_MEAN_JUMP
from alerts.detection.thresholds import least, raised_for_noise
from ingest.arrays import Floats

RECENT = 64  # Runs.
FEWEST = 12
REVEALED = 2.5  # Standard deviations: a lasting step of this size is found nine times in ten.


def profiles(
    histories: Sequence[History], changes: Sequence[Sequence[Change]], raises_threshold: bool = True
) -> list[Profile]:
    tails = [_tail(history, found) for history, found in zip(histories, changes, strict=True)]
    by_length = defaultdict(list)
    for index, tail in enumerate(tails):
        by_length[len(tail)].append(index)
    result = {}
    for length, indexes in by_length.items():
        rows = np.array([tails[index] for index in indexes], np.float64)
        for index, level, noise, shape in zip(indexes, *_describe(rows), strict=True):
            threshold, sensitivity = histories[index].settings.threshold, None
            if length >= FEWEST and threshold.kind != "off":
                threshold = raised_for_noise(threshold, level, noise) if raises_threshold else threshold
                sensitivity = max(least(threshold, level), REVEALED * noise)
            result[index] = Profile(level, noise, shape, threshold, sensitivity)
    return [result[index] for index in range(len(histories))]


def _tail(history: History, changes: Sequence[Change]) -> Floats:
    """The last runs, as if they had all been on one machine model and on the latest level."""
    first = max(0, len(history.values) - RECENT)
    if not len(history.values):
        return history.values
    runs, values, _ = level_out(history, first, len(history.values))
    for change in changes:
        if change.end > first:
            ends = (change.start, change.end) if change.kind == "drift" else (change.likeliest - 1, change.likeliest)
            values = values + np.interp(runs, ends, (change.after - change.before, 0))
    return values


def _describe(rows: Floats) -> tuple[list[float], list[float], list[str]]:
    count, length = rows.shape
    if length < 2:
        return rows.sum(axis=1).tolist(), [0.0] * count, ["short"] * count
    ordered, jumps = np.sort(rows, axis=1), np.sort(np.abs(np.diff(rows, axis=1)), axis=1)

    def quantile(share: float) -> Floats:
        return ordered[:, round(share * (length - 1))]

    level = ordered[:, length // 2] / 2 + ordered[:, (length - 1) // 2] / 2
    noise = SIGMA_PER_MEAN_JUMP * np.minimum(jumps, 2 * jumps[:, [4 * (length - 2) // 5]]).mean(axis=1)
    gaps, trim = np.diff(ordered, axis=1), max(1, length // 8)
    low, high, spread = quantile(0.1), quantile(0.9), quantile(0.75) - quantile(0.25)
    shapes = {
        "short": np.full(count, length < FEWEST),
        "constant": ordered[:, 0] == ordered[:, -1],
        "coarse": (gaps > 0).sum(axis=1) < length / 8,
        "modal": gaps[:, trim - 1 : length - trim].max(axis=1) > (0.2 + 4 / length) * (high - low),
        "outliers": np.maximum(ordered[:, -1] - quantile(0.75), quantile(0.25) - ordered[:, 0]) > 3 * spread,
        "skewed": np.abs(high + low - 2 * level) > (0.1 + 1.8 / length**0.5) * (high - low),
    }
    return level.tolist(), noise.tolist(), np.select(list(shapes.values()), list(shapes), "normal").tolist()
