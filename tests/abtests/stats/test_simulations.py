"""The promises of the statistics, on seeded noise."""

from functools import partial

import numpy as np
import pytest

from abtests.stats.verdicts import Rules, compare_paired, compare_unpaired

WILCOXON = partial(compare_paired, rules=Rules(test="wilcoxon"))


def measured(rng, shape, outliers, level=100):
    slowdown = np.where(rng.random(shape) < outliers, rng.uniform(1.2, 3, shape), 1)
    return (level * rng.lognormal(0, 0.05, shape) * slowdown).tolist()


@pytest.mark.parametrize("outliers", [0, 0.05])
@pytest.mark.parametrize(
    ("compare", "old", "new"),
    [(compare_paired, 5, 5), (compare_paired, 30, 30), (WILCOXON, 10, 10), (compare_unpaired, 5, 5)],
)
def test_intervals_cover_the_truth(compare, old, new, outliers):
    rng = np.random.default_rng(1)
    changes = compare(measured(rng, (6000, old), outliers), measured(rng, (6000, new), outliers, level=107))
    assert 0.94 <= np.mean([change.low <= 7 <= change.high for change in changes]) <= 0.985


@pytest.mark.parametrize("outliers", [0, 0.05])
@pytest.mark.parametrize(("compare", "old", "new"), [(compare_paired, 5, 5), (compare_unpaired, 5, 5)])
def test_an_a_a_test_of_200_benchmarks_rarely_fails(compare, old, new, outliers):
    rng = np.random.default_rng(2)
    failures = 0
    for _ in range(400):
        changes = compare(measured(rng, (200, old), outliers), measured(rng, (200, new), outliers))
        failures += any(change.verdict == "worse" for change in changes)
    assert failures <= 0.05 * 400


def test_repeated_looks_do_not_add_false_verdicts():
    rng, looks, wrong = np.random.default_rng(3), (5, 10, 20, 40), 0
    for _ in range(400):
        base, new = (np.array(measured(rng, (1, 40), 0)) for _ in range(2))
        rules = Rules(threshold=0, looks=len(looks))
        wrong += any(compare_paired(base[:, :n], new[:, :n], rules=rules)[0].significant for n in looks)
    assert wrong <= 0.05 * 400
