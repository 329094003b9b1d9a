"""An alert's neighbourhood as two small lines. It is drawn once, at analysis, so that pages load no points."""

import numpy as np

from alerts.detection.model import Change
from ingest.arrays import Floats

WIDTH, HEIGHT, MARGIN = 160, 36, 3
RUNS_EACH_SIDE = 24
MOST_POINTS = 64


def draw(values: Floats, change: Change) -> str:
    """The points of two SVG polylines, before and after the change, with a bar between them."""
    first, last = max(0, change.start + 1 - RUNS_EACH_SIDE), min(len(values), change.end + RUNS_EACH_SIDE)
    runs = np.arange(first, last, -(-(last - first) // MOST_POINTS))
    # An outlier would flatten the step, so it is drawn at the edge.
    room = abs(change.after - change.before) + 3 * change.noise
    shown = values[runs].clip(min(change.before, change.after) - room, max(change.before, change.after) + room)
    bottom = shown.min()
    ys = HEIGHT - MARGIN - (shown - bottom) / (shown.max() - bottom or 1) * (HEIGHT - 2 * MARGIN)
    xs = MARGIN + (runs - first) / max(1, last - 1 - first) * (WIDTH - 2 * MARGIN)
    points = [f"{x},{y}" for x, y in zip(xs.round().astype(int).tolist(), ys.round().astype(int).tolist(), strict=True)]
    split = max(1, int(runs.searchsorted(change.start + 1 if change.kind == "drift" else change.likeliest)))
    return " ".join(points[:split]) + "|" + " ".join(points[split - 1 :])
