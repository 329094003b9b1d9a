"""Bounds on false alerts and misses, over many seeded histories of 300 pushes near 100."""

import numpy as np
import pytest

from alerts.detection import detect, replay
from tests.alerts.detection.series import history

TRIALS, PUSHES = 100, 300
AT = np.arange(PUSHES)


def normal(rng, sigma=1.0):
    return rng.normal(0, sigma, PUSHES)


def sometimes(rng, share):
    return rng.random(PUSHES) < share


def spikes(rng):
    noise = normal(rng)
    for start in np.arange(20, PUSHES, 45) + rng.integers(15):
        noise[start : start + rng.integers(1, 4)] += rng.uniform(10, 40)
    return noise


def added(noise):
    return lambda rng, level: history(level + noise(rng))


def hosted_ci(rng, level):
    machines = rng.integers(0, 3, PUSHES)
    return history(level * np.array([1, 1.15, 1.3])[machines] * (1 + normal(rng, 0.03)), machines=machines)


def noisy_builds(rng, level):
    return history(np.repeat(level + normal(rng, 2), 3) + rng.normal(0, 0.5, 3 * PUSHES), np.repeat(AT, 3))


# How a history is made from its true level, and the step that must be found in it.
KINDS = {
    "normal": (added(normal), 3),
    "outliers": (added(lambda rng: normal(rng) + sometimes(rng, 0.05) * rng.uniform(10, 200, PUSHES)), 5),
    "many outliers": (added(lambda rng: normal(rng) + sometimes(rng, 0.15) * rng.uniform(10, 50, PUSHES)), 5),
    "heavy tails": (added(lambda rng: rng.standard_t(2, PUSHES)), 6),
    "skew": (added(lambda rng: 3 * rng.lognormal(0, 1, PUSHES)), 10),
    "spikes": (added(spikes), 5),
    "two modes": (added(lambda rng: normal(rng) + 8 * sometimes(rng, 0.3)), 10),
    "two modes, wider apart than the step": (added(lambda rng: normal(rng) + 20 * sometimes(rng, 0.5)), 8),
    "three modes": (added(lambda rng: normal(rng) + 6 * rng.integers(0, 3, PUSHES)), 15),
    "calmer weekends": (added(lambda rng: normal(rng) * np.where(AT % 35 < 25, 3, 0.5)), 10),
    "rising noise": (added(lambda rng: normal(rng) * np.where(rng.integers(60, 240) > AT, 0.5, 4)), 12),
    "falling noise": (added(lambda rng: normal(rng) * np.where(rng.integers(60, 240) > AT, 4, 0.5)), 12),
    "coarse timer": (lambda rng, level: history(5 * np.round((level + rng.uniform(0, 5) + normal(rng, 1.5)) / 5)), 10),
    "three machine models": (hosted_ci, 10),
    "retriggers of noisy builds": (noisy_builds, 10),
}


@pytest.mark.parametrize("kind", KINDS)
def test_noise_raises_nothing(kind):
    rng = np.random.default_rng(11)
    found = detect([KINDS[kind][0](rng, np.full(PUSHES, 100.0)) for _ in range(TRIALS)])
    assert sum(bool(each.changes) for each in found) <= 3


@pytest.mark.parametrize("kind", KINDS)
def test_noise_hides_no_step(kind):
    rng, (make, size) = np.random.default_rng(12), KINDS[kind]
    steps = list(zip(rng.integers(60, 240, TRIALS), rng.choice([-size, size], TRIALS), strict=True))
    histories = [make(rng, 100.0 + step * (at <= AT)) for at, step in steps]
    right = 0
    for (at, step), made, found in zip(steps, histories, detect(histories), strict=True):
        right += [
            (it.kind, it.is_regression, it.by_machine, made.pushes[it.start] - 5 < at <= made.pushes[it.end] + 5)
            for it in found.changes
        ] == [("step", step > 0, False, True)]
    assert right >= 90


def test_an_uncertain_push_gets_a_range_that_holds_it():
    rng = np.random.default_rng(13)
    detections = detect([history(100 + 10 * (AT >= 150) + normal(rng, 4)) for _ in range(2 * TRIALS)])
    found = [change for each in detections for change in each.changes if change.kind == "step"]
    assert len(found) >= 180
    assert np.mean([change.likeliest == 150 for change in found]) < 0.85
    assert np.mean([change.start < 150 <= change.end for change in found]) >= 0.9
    assert np.median([change.end - change.start for change in found]) <= 4
    assert np.mean([change.low <= 10 <= change.high for change in found]) >= 0.92


def test_a_plain_step_shows_within_four_pushes():
    rng = np.random.default_rng(14)
    replayed = replay([history((100 + 10 * (AT >= 60) + normal(rng))[:80]) for _ in range(TRIALS)])
    assert sum([showing.raised_at - 60 <= 4 for showing in showings] == [True] for showings in replayed) >= 95


@pytest.mark.parametrize(
    ("length", "total", "sigma"), [(20, 10, 0.3), (100, 10, 2), (200, 8, 1), (900, 30, 1), (1000, 14, 0.3)]
)
def test_a_drift_is_one_alert_with_its_range_and_total(length, total, sigma):
    rng, at = np.random.default_rng(15), np.arange(length + 120)
    level = 100 + total * np.clip((at - 60) / length, 0, 1)
    right = 0
    for found in detect([history(rng.normal(level, sigma)) for _ in range(40)]):
        expected = pytest.approx((60, 60 + length), abs=length / 5), pytest.approx(total, rel=0.2)
        right += [(it.kind, (it.start, it.end), it.percent) for it in found.changes] == [("drift", *expected)]
    assert right >= 36


@pytest.mark.parametrize(
    ("length", "total", "sigma", "fewest"), [(1000, 20, 1, 34), (300, 10, 2, 36), (300, 10, 3, 30)]
)
def test_a_drift_under_the_noise_is_one_alert(length, total, sigma, fewest):
    rng = np.random.default_rng(19)
    level = 100 + total * np.clip((np.arange(length + 200) - 100) / length, 0, 1)
    found = detect([history(rng.normal(level, sigma)) for _ in range(40)])
    assert sum([(it.kind, it.is_regression) for it in each.changes] == [("drift", True)] for each in found) >= fewest


def test_noisy_builds_with_very_many_runs_raise_nothing():
    rng, pushes = np.random.default_rng(20), np.repeat(np.arange(30), 30)
    found = detect([history(rng.normal(100, 1.5, 30)[pushes] + rng.normal(0, 0.3, 900), pushes) for _ in range(30)])
    assert sum(bool(each.changes) for each in found) <= 3


def test_a_step_within_a_drift_keeps_its_own_alert():
    rng = np.random.default_rng(16)
    level = 100 + 10 * np.clip((AT - 60) / 100, 0, 1) + 8 * (AT >= 110)
    found = detect([history(level + normal(rng)) for _ in range(40)])
    assert (
        sum([(it.kind, it.end == 110) for it in each.changes] == [("step", True), ("drift", False)] for each in found)
        >= 36
    )


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("normal", "normal"),
        ("outliers", "outliers"),
        ("two modes, wider apart than the step", "modal"),
        ("coarse timer", "coarse"),
        ("three machine models", "normal"),
    ],
)
def test_the_profile_names_the_shape_despite_a_recent_step(kind, shape):
    rng = np.random.default_rng(17)
    found = detect([KINDS[kind][0](rng, 100.0 + 50 * (AT >= 270) * (shape != "coarse")) for _ in range(TRIALS)])
    assert sum(each.profile.shape == shape for each in found) >= 70


def test_a_series_reveals_the_regression_that_its_profile_promises():
    rng = np.random.default_rng(18)
    profiles = [each.profile for each in detect([history(100 + normal(rng, 3)) for _ in range(TRIALS)])]
    assert np.median([profile.noise for profile in profiles]) == pytest.approx(3, rel=0.1)
    assert {profile.threshold.source for profile in profiles} == {"noise"}
    found = detect([history(100 + profile.sensitivity * (AT >= 150) + normal(rng, 3)) for profile in profiles])
    assert sum(bool(each.changes) for each in found) >= 88


def test_a_short_series_promises_nothing():
    profiles = [each.profile for each in detect([history([]), history([5]), history([5, 6, 5])])]
    assert [(profile.shape, profile.sensitivity) for profile in profiles] == [("short", None)] * 3


def test_a_clean_drift_is_followed_to_its_end():
    drift = 1.001 ** np.clip(np.arange(150) - 29, 0, 100)
    found = detect([history(np.random.default_rng(seed).normal(100, 0.2, 150) * drift) for seed in range(600)])
    assert sum(abs(each.changes[-1].end - 129) > 10 for each in found) <= 1
