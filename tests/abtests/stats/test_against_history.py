import numpy as np
import pytest

from abtests.stats.against_history import judge
from benchmarks.check_rates import NOISES, sap_checks, seeded_rows, sides_of


def failures(checks):
    return np.mean([any(each.verdict == "worse" for each in judge(rows)) for rows in checks])


@pytest.mark.parametrize("noise", NOISES)
def test_unchanged_code_rarely_fails_a_check_of_200_benchmarks(noise):
    chance = np.random.default_rng(1)
    assert failures(seeded_rows(chance, noise, 200) for _ in range(100)) <= 0.07


@pytest.mark.parametrize("runs", [2, 3, 5])
def test_reruns_with_outliers_rarely_fail_either(runs):
    chance = np.random.default_rng(1)
    assert failures(seeded_rows(chance, "1%, with 2% outliers", 200, runs) for _ in range(100)) <= 0.07


def test_neighbouring_builds_of_a_real_history_rarely_fail(shared_data):
    checks = list(sap_checks(shared_data / "sap-hana" / "history.csv", every=13))
    assert len(checks) > 150
    assert failures(checks) <= 0.07


def test_a_slowdown_is_found_among_200_benchmarks():
    chance, found = np.random.default_rng(2), 0
    for _ in range(30):
        rows = seeded_rows(chance, "normal 1%", 200)
        rows[0] = rows[0]._replace(new=[rows[0].new[0] * 1.07])
        found += judge(rows)[0].verdict == "worse"
    assert found >= 28


def test_intervals_cover_the_truth():
    judged = judge(seeded_rows(np.random.default_rng(3), "normal 5%", 5000))
    assert 0.94 <= np.mean([each.low <= 0 <= each.high for each in judged]) <= 0.97


def test_a_second_run_settles_what_looks_like_a_stray():
    rows = seeded_rows(np.random.default_rng(4), "1%, with 2% outliers", 200)
    level = np.median(rows[0].past)
    slow = rows[0]._replace(base=[level], earlier=np.full(7, level), new=[level * 1.2])
    assert judge([slow, *rows[1:]])[0][:2] == ("inconclusive", "lone run")
    assert judge([slow._replace(new=[level * 1.2, level * 1.21]), *rows[1:]])[0].verdict == "worse"
    assert judge([slow._replace(new=[level, level * 1.5]), *rows[1:]])[0].verdict == "inconclusive"


def test_a_tick_of_the_clock_is_no_regression_but_one_more_allocation_is():
    row = sides_of(np.array([18.0] * 30 + [19.0]), np.arange(31))
    assert judge([row._replace(is_duration=True)])[0][:2] == ("inconclusive", "rounding")
    assert judge([row._replace(is_duration=False)])[0].verdict == "worse"
