"""Small histories on which other tools have gone wrong."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alerts.detection import DETECTORS, Threshold, detect, recoveries, replay
from tests.alerts.detection.series import changes, ends, history, rule
from tests.support.team import levels

SEEDS = range(25)


def test_a_zero_baseline_regresses_with_no_percentage():
    (change,) = changes([0] * 30 + [3] * 20)
    assert (change.start, change.end, change.before, change.after, change.percent) == (29, 30, 0, 3, None)
    assert change.is_regression
    assert changes([0] * 50) == []


def test_a_constant_series_obeys_its_threshold():
    chunks = [54] * 30 + [55] * 20 + [2] * 20
    assert ends(chunks) == [50]
    small, _ = changes(chunks, threshold=rule(0))
    assert (small.end, round(small.percent, 1)) == (30, 1.9)


def test_the_last_digit_of_a_float_is_no_change():
    assert changes([0.3] * 30 + [0.1 + 0.2] * 30, threshold=rule(0)) == []


@pytest.mark.parametrize("scale", [1e-200, 1e-9, -1, 1e18, 1e200])
def test_scale_and_sign_do_not_matter(scale):
    (change,) = changes(np.multiply(scale, levels((30, 100), (20, 110))))
    assert change.end == 30
    assert change.percent == pytest.approx(10 * np.sign(scale), abs=0.5)
    assert change.is_regression == (scale > 0)


def test_direction_is_respected():
    (encode,) = changes(levels((30, 5000), (20, 4000)), lower_is_better=False)
    (decode,) = changes(levels((30, 10), (20, 8)))
    assert [(it.end, round(it.percent), it.is_regression) for it in (encode, decode)] == [
        (30, -20, True),
        (30, -20, False),
    ]


def test_an_outlier_does_not_hide_a_change():
    for seed in SEEDS:
        values = levels((30, 100), (20, 106), seed=seed)
        values[26] = 400
        (change,) = changes(values)
        assert (change.start, change.end, round(change.percent)) == (29, 30, 6)


def test_a_drift_is_one_alert_from_its_first_showing_on():
    for seed in SEEDS[:8]:
        values = np.random.default_rng(seed).normal(100, 0.2, 150) * 1.001 ** np.clip(np.arange(150) - 29, 0, 100)
        (showing,) = replay([history(values)])[0]
        drift = showing.change
        assert (drift.kind, showing.withdrawn) == ("drift", False)
        assert (drift.start, drift.end) == pytest.approx((29, 129), abs=6)
        assert drift.percent == pytest.approx(10.5, abs=0.5)
        assert showing.raised_at < 70


def test_a_change_within_one_commit():
    for seed in SEEDS:
        (alone,) = changes(levels((10, 100), (10, 115), seed=seed), [7] * 20)
        assert (alone.start, alone.end) == (9, 10)
        (later,) = changes(levels((39, 100), (10, 115), seed=seed), [*range(29), *[29] * 20])
        assert (later.start, later.end) == (38, 39)


def test_a_hardware_change_is_put_down_to_the_machine():
    for seed in SEEDS:
        (change,) = changes(levels((30, 210), (20, 243), seed=seed), machines=[0] * 30 + [1] * 20)
        assert (change.start, change.end, change.by_machine) == (29, 30, True)


def test_a_spell_on_another_machine_is_no_change():
    assert changes(levels((30, 210), (6, 243), (20, 210)), machines=[0] * 30 + [1] * 6 + [0] * 20) == []


def test_a_step_after_a_hardware_change_is_blamed_on_its_commit():
    found = changes(levels((30, 210), (15, 243), (20, 270)), machines=[0] * 30 + [1] * 35)
    assert [(change.end, change.by_machine) for change in found] == [(30, True), (45, False)]


def test_a_new_host_name_on_every_run_hides_nothing():
    (change,) = changes(levels((30, 100), (20, 110)), machines=range(50))
    assert (change.end, change.by_machine) == (30, False)


@pytest.mark.parametrize("length", [15, 5])
def test_a_revert_recovers_its_regression(length):
    for seed in SEEDS:
        found = changes(levels((30, 100), (length, 120), (20, 100), seed=seed))
        assert [change.end for change in found] == [30, 30 + length]
        assert recoveries(found) == {0: 1}


@pytest.mark.parametrize("gap", [5, 6, 9, 14, 25])
def test_steps_close_together_stay_apart(gap):
    for seed in SEEDS:
        values = levels((40, 100), (gap, 110), (gap, 120), (30, 130), seed=seed, jitter=0.005)
        assert ends(values) == [40, 40 + gap, 40 + 2 * gap]


@pytest.mark.parametrize("landed", ["11001110011", "110110001"])
def test_a_change_that_lands_several_times_is_not_lost(landed):
    for seed in SEEDS:
        values = levels((40, 100), *((1, 100 + 20 * int(it)) for it in landed), (40, 120), seed=seed, jitter=0.004)
        (change,) = changes(values)
        assert 40 <= change.end <= 40 + len(landed)
        assert change.percent == pytest.approx(20, abs=2)


def test_a_step_that_barely_passes_waits_until_its_size_has_settled():
    wobble = np.resize([-0.4, 0.4, 0], 70)
    for size, raised_within in ((2.05, range(19, 25)), (4, range(3, 6))):
        (showing,) = replay([history(100 + size * (np.arange(70) >= 40) + wobble)])[0]
        assert showing.raised_at - 40 in raised_within


def test_retriggers_confirm_a_step_on_its_own_push():
    for seed in SEEDS:
        values = levels((30, 100), (6, 110), seed=seed, jitter=0.01)
        assert changes(values[:31]) == []
        assert ends(values, [*range(30), *[30] * 6]) == [30]


def test_retriggers_clear_an_outlier():
    assert changes(levels((30, 100), (1, 130), (6, 100)), [*range(30), *[30] * 7]) == []


def test_short_and_sparse_series():
    assert ends(levels((6, 100), (6, 120))) == [6]
    assert ends(levels((30, 100), (20, 110)), np.arange(50) ** 3) == [30]


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(rule(4), [30]), (rule(6), []), (rule(9, "absolute"), [30]), (rule(11, "absolute"), []), (rule(0, "off"), [])],
)
@pytest.mark.parametrize("detector", DETECTORS)
def test_thresholds(detector, threshold, expected):
    (found,) = detect([history(levels((30, 200), (20, 210)), threshold=threshold)], detector)
    assert [(change.end, change.threshold) for change in found.changes] == [(end, threshold) for end in expected]


def test_only_the_default_threshold_is_raised_for_noise():
    values, own = levels((60, 100), (60, 130), jitter=0.05), Threshold(2, source="upload")
    (raised,), (kept,) = changes(values), changes(values, threshold=own)
    assert raised.threshold.source == "noise"
    assert 6 < raised.threshold.amount < 11
    assert kept.threshold == own


@given(st.lists(st.tuples(st.floats(-1e150, 1e150), st.integers(1, 12), st.booleans(), st.integers(0, 2)), max_size=12))
def test_any_history_gets_a_finite_answer(stretches):
    runs = [(value, new_push, machine) for value, count, new_push, machine in stretches for _ in range(count)]
    values, new_pushes, machines = np.reshape(runs, (-1, 3)).T
    odd = history(values, new_pushes.cumsum().astype(int), machines.astype(int))
    for detector in DETECTORS:
        (found,) = detect([odd], detector)
        assert np.isfinite([found.profile.level, found.profile.noise]).all()
        for change in found.changes:
            assert 0 <= change.start < change.likeliest <= change.end < len(values)
            assert np.isfinite([change.before, change.after, change.low, change.high, change.noise]).all()
        assert sum(not showing.withdrawn for showing in replay([odd], detector)[0]) == len(found.changes)
