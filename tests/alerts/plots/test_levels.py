import numpy as np

from alerts.plots.levels import levels_between


def test_levels_leave_out_a_changes_range_and_slope_along_a_drift():
    values = np.concatenate([np.full(10, 1.0), np.full(10, 2.0), np.linspace(2, 4, 10), np.full(10, 4.0)])
    flat, raised, slope, last = levels_between(np.arange(40), values, [(8, 10, False), (19, 30, True)])
    assert (flat, raised, last) == ([0, 8, 1, 1], [10, 19, 2, 2], [30, 39, 4, 4])
    assert slope[:2] == [19, 30] and slope[2] < 2.5 < 3.5 < slope[3]
