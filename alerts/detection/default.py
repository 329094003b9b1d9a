"""Sheriff's own detector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import ruptures
from scipy.ndimage import median_filter

from alerts.detection.model import Change, Detection, History, Profile


def detect(histories: Sequence[History]) -> list[Detection]:
    return [_detect(history) for history in histories]


def follow(history: History) -> Iterator[tuple[int, list[Change]]]:
    for n in (np.flatnonzero(np.diff(history.pushes, append=-1)) + 1).tolist():
        yield n, _detect(replace(history, values=history.values[:n])).changes


def _detect(history: History) -> Detection:
    values, threshold = history.values, history.settings.threshold
    if len(values) < 8:
        return Detection([], Profile(float(np.median(values)) if len(values) else 0.0, 0.0, "short", threshold, None))
    noise = float(np.median(np.abs(np.diff(values)))) * 1.048
    scale = noise or float(np.ptp(values)) / 1000 or 1.0
    smooth = median_filter(values, 7, mode="mirror")
    clipped = np.clip(values, smooth - 3 * scale, smooth + 3 * scale)
    search = ruptures.KernelCPD(kernel="linear", min_size=4).fit((clipped - clipped[0]) / scale)
    edges = [0, *map(int, search.predict(pen=8 * np.log(len(values))))]
    changes = []
    for first, at, stop in zip(edges, edges[1:], edges[2:], strict=False):
        before, after = float(np.median(values[first:at][-24:])), float(np.median(values[at:stop][:24]))
        least = threshold.amount * (abs(before) / 100 if threshold.kind == "percent" else 1)
        if threshold.kind != "off" and abs(after - before) >= max(least, 1.5 * scale):
            worse = (after > before) == history.settings.lower_is_better
            moved = not set(history.machines[first:at]) & set(history.machines[at:stop])
            low, high = after - before - noise, after - before + noise
            changes.append(Change(at - 1, at, at, "step", before, after, low, high, noise, threshold, worse, moved))
    return Detection(changes, Profile(float(np.median(values[-12:])), noise, "normal", threshold, 1.5 * noise))
