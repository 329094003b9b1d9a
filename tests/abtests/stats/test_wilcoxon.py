import json

import numpy as np
import pytest
import scipy.stats

from abtests.stats.wilcoxon import rank_sum_cdf, rank_sum_quantile, wilcoxon


@pytest.fixture(scope="module")
def vectors(shared_data):
    return json.loads((shared_data / "ab" / "cabe_vectors.json").read_text())


def run(case):
    return wilcoxon(case["x"], case["y"], alternative=case["alternative"], transform=case["transform"])


@pytest.mark.parametrize(
    ("source", "index"), [*(("cabe", i) for i in range(21)), *(("r_generated", i) for i in range(12))]
)
def test_vectors_of_cabe_and_r(vectors, source, index):
    case = vectors[source][index]
    if "expected_error" in case:
        with pytest.raises(ValueError, match=case["expected_error"]):
            run(case)
        return
    found, expected = run(case), case["expected"]
    root_tolerance = 1e-4 if case["transform"] == "raw" else 0.01
    tolerance = root_tolerance if case["checked"]["path"] == "normal" else 1e-9
    ends = [float(expected[key]) for key in ("estimate", "ci_low", "ci_high")]
    assert found[:3] == pytest.approx(ends, abs=tolerance, nan_ok=True)
    assert found.p == pytest.approx(float(expected["p"]), abs=1e-9, nan_ok=True)
    assert found.confidence == pytest.approx(case["checked"]["achieved_confidence"] or 0)


@pytest.mark.parametrize("index", range(13))
def test_vectors_of_the_distribution(vectors, index):
    case = vectors["signed_rank_distribution"][index]
    if case["fn"] == "cdf":
        below = rank_sum_cdf(case["x"], case["n"])
        found = below if case["lower_tail"] else 1 - below
    else:
        found = rank_sum_quantile(case["x"] if case["lower_tail"] else 1 - case["x"], case["n"])
    assert found == pytest.approx(case["expected"], abs=1e-9)


@pytest.mark.parametrize(("count", "digits", "method"), [(12, 9, "exact"), (30, 1, "approx"), (80, 9, "approx")])
def test_p_agrees_with_scipy(count, digits, method):
    differences = np.random.default_rng(count).normal(0.3, 1, count).round(digits)
    expected = scipy.stats.wilcoxon(differences, correction=True, method=method).pvalue
    assert wilcoxon(differences).p == pytest.approx(expected)
