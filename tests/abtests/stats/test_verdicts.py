import numpy as np
import pytest
import scipy.stats

from abtests.stats.bootstrap import chances_beyond
from abtests.stats.verdicts import Rules, compare_paired, compare_unpaired, holm

BASE = [100.0, 101.0, 99.0, 100.5, 99.5]
WOBBLE = np.array([0.11, -0.2, 0.32, -0.13, -0.07])


def moved(percent, noise=1.0):
    return (np.array(BASE) * (1 + (percent + noise * WOBBLE) / 100)).tolist()


def paired(base, new, lower_is_better=True, **rules):
    return compare_paired([base], [new], lower_is_better, Rules(**rules))[0]


@pytest.mark.parametrize(
    ("percent", "noise", "lower_is_better", "verdict"),
    [
        (10, 1, True, "worse"),
        (-10, 1, True, "better"),
        (10, 1, False, "better"),
        (-10, 1, False, "worse"),
        (0, 1, True, "same"),
        (1, 1, True, "same"),
        (1.9, 1, True, "inconclusive"),
        (0, 30, True, "inconclusive"),
        (5, 30, True, "inconclusive"),
    ],
)
def test_five_pairs_reach_each_verdict(percent, noise, lower_is_better, verdict):
    assert paired(BASE, moved(percent, noise), lower_is_better).verdict == verdict


def test_the_t_tests_agree_with_scipy():
    new = moved(3, 10)
    for test, expected, to_percent in [
        (paired(BASE, new), scipy.stats.ttest_rel(np.log(new), np.log(BASE)), np.expm1),
        (paired(BASE, new, test="t"), scipy.stats.ttest_1samp(np.divide(new, BASE) - 1, 0), np.array),
        (
            compare_unpaired([BASE], [new])[0],
            scipy.stats.ttest_ind(np.log(new), np.log(BASE), equal_var=False),
            np.expm1,
        ),
    ]:
        assert test.p == pytest.approx(expected.pvalue)
        assert [test.low, test.high] == pytest.approx(100 * to_percent(expected.confidence_interval()))


def test_only_the_verdict_is_corrected():
    alone = paired(BASE, moved(3, 8))
    among = compare_paired([BASE] * 50, [moved(3, 8)] + [moved(0)] * 49)[0]
    after_looks = paired(BASE, moved(3, 8), looks=4)
    assert [change.verdict for change in (alone, among, after_looks)] == ["worse", "inconclusive", "inconclusive"]
    assert alone[1:6] == among[1:6] == after_looks[1:6]


def test_holm_steps_down_and_stops():
    assert holm(np.array([0.04, 0.012, np.nan, 0.03, 0.016]), 0.05).tolist() == [False, True, False, False, True]


def test_wilcoxon_needs_six_pairs_even_with_ties():
    five, six = (paired([10.0] * n, [12.0] * n, test="wilcoxon") for n in (5, 6))
    assert five.p < 0.05
    assert (five.verdict, five.pairs_needed, six.verdict) == ("inconclusive", 6, "worse")
    assert paired(BASE, moved(0), test="wilcoxon").verdict == "inconclusive"


@pytest.mark.parametrize("percent", [0, 5])
def test_the_pairs_asked_for_settle_it(percent):
    def judged(count):
        noise = scipy.stats.zscore(np.arange(count), ddof=1)
        return paired([100.0] * count, (100 * (1 + percent / 100) * np.exp(0.06 * noise)).tolist())

    needed = judged(5).pairs_needed
    assert judged(needed + 1).verdict != "inconclusive"
    assert judged(needed - 2).verdict == "inconclusive"


@pytest.mark.parametrize("test", ["log-t", "t", "wilcoxon"])
def test_zeros_negatives_and_constants(test):
    base = [[0.0] * 9, [0.0] * 9, [-10.0] * 9, [0.1] * 9, [100.0] * 9, [], [1.0]]
    new = [[0.0] * 9, [3.0] * 9, [-12.0] * 9, [0.1] * 9, [102.0] * 9, [], [1.0]]
    changes = compare_paired(base, new, rules=Rules(test=test))
    assert [change.verdict for change in changes] == [
        *("same", "worse", "better", "same", "worse", "inconclusive", "inconclusive")
    ]
    assert [changes[1].percent, changes[2].percent] == [None, pytest.approx(-20)]


def test_one_value_a_side_is_inconclusive():
    equal, doubled, empty = compare_unpaired([[5.0], [5.0], BASE], [[5.0], [10.0], []])
    assert {equal.verdict, doubled.verdict, empty.verdict} == {"inconclusive"}
    assert (doubled.percent, doubled.low, doubled.p) == (pytest.approx(100), None, None)


def test_one_value_is_judged_by_the_noise_of_many():
    assert [change.verdict for change in compare_unpaired([BASE] * 2, [[120.0], [101.0]])] == ["worse", "inconclusive"]


def test_nothing_to_compare():
    assert (
        compare_paired([], []) == compare_unpaired([], []) == compare_paired([], [], [], Rules(test="wilcoxon")) == []
    )


def test_heat_map_chances_step_at_the_change():
    falls, rises = chances_beyond(BASE, moved(12), paired=True)
    assert (falls.max(), rises[:4].tolist()) == (0, [1, 1, 1, 0])
