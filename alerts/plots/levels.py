"""The lines that show where a series stood between its changes."""

from collections.abc import Sequence

import numpy as np

from ingest.arrays import Floats, Ints

DRIFT_END_RUNS = 5


def levels_between(x: Ints, values: Floats, changes: Sequence[tuple[int, int, bool]]) -> list[list[float]]:
    """Lines [x0, x1, y0, y1]: the median of each stretch between changes, and a slope along each drift.

    A change is the last x on the old level, the first on the new one, and whether it is a drift. Both rise.
    """
    lines: list[list[float]] = []

    def add(first: int, stop: int, slopes: bool) -> None:
        if first < stop:
            part = values[first:stop]
            ends = (part[:DRIFT_END_RUNS], part[-DRIFT_END_RUNS:]) if slopes else (part,)
            medians = [float(np.median(each)) for each in ends]
            lines.append([int(x[first]), int(x[stop - 1]), medians[0], medians[-1]])

    first = 0
    for start, end, is_drift in changes:
        resumes = int(x.searchsorted(end))
        stop = min(resumes, int(x.searchsorted(start, side="right")))
        add(first, stop, False)
        if is_drift:
            add(max(first, stop - 1), min(len(x), resumes + 1), True)
        first = max(first, resumes)
    add(first, len(x), False)
    return lines
