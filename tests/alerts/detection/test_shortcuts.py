"""Each quick calculation against the plain one that it stands for."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from alerts.detection.cutting import cut
from alerts.detection.ramps import Ramps
from alerts.detection.robust import middle
from tests.alerts.detection.series import eventful, history


def test_a_window_is_called_flat_only_if_a_search_finds_one_level():
    rng, stretches = np.random.default_rng(0), []
    for _ in range(1500):
        pushes = np.arange(rng.integers(8, 140)).repeat(rng.choice([1, 1, 3]))
        start, length = rng.integers(pushes[-1]), rng.choice([4, 10, 30, 200])
        # Of about the size that just pays for its borders, anywhere in the window.
        bump = rng.uniform(-14, 14) / min(length, 40) ** 0.5 * ((start <= pushes) & (pushes < start + length))
        values = rng.normal(100, 1, pushes[-1] + 1)[pushes] + rng.normal(bump, 0.2)
        stretches.append((history(values, pushes), 0, len(pushes)))
    windows = cut(stretches)
    levels = [len(replace(window, is_flat=False).edges()) - 1 for window in windows]
    assert {count for count, window in zip(levels, windows, strict=True) if window.is_flat} == {1}
    assert sum(window.is_flat for window in windows) > 0.7 * levels.count(1)
    assert min(levels.count(2), levels.count(3)) > 50


def test_a_window_is_the_same_to_the_last_digit_in_any_company():
    stretches = [(eventful(seed, 300), 5 * seed, 5 * seed + length) for seed in range(12) for length in (1, 5, 60, 230)]
    for stretch, window in zip(stretches, cut(stretches), strict=True):
        np.testing.assert_equal(astuple(window), astuple(cut([stretch])[0]))


@pytest.mark.parametrize(("start", "end"), [(0, 59), (0, 1), (10, 35), (58, 59)])
def test_a_ramp_is_the_least_squares_fit(start, end):
    scores = np.random.default_rng(1).normal(np.arange(60) / 9)
    shape = np.interp(np.arange(60), (start, end), (0, 1))
    rise, before = np.polyfit(shape, scores, 1)
    expected = start, end, before, before + rise, 60 * np.var(rise * shape)
    assert Ramps(scores).between(start, end) == pytest.approx(expected)


def test_the_ends_of_a_clean_ramp_are_found():
    ramp = Ramps(np.interp(np.arange(100), (20, 70), (3, -5))).best(15, 70)
    assert ramp[:4] == pytest.approx((20, 70, 3, -5))


@pytest.mark.parametrize("count", [1, 5, 7])
def test_the_middle_is_the_median(count):
    columns = np.random.default_rng(2).integers(0, 9, (count, 2000)).astype(float)
    assert (middle(list(columns)) == np.median(columns, axis=0)).all()
