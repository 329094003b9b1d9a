import numpy as np
import pytest
from scipy import stats

from abtests.stats.student import critical_t, two_sided_p

DEGREES = np.concatenate([np.arange(1, 201), np.geomspace(0.6, 1e6, 200)])


@pytest.mark.parametrize("t", [0, 1e-9, 0.3, -1, 1.7, 1.75, 2.5, -6, 30, 1e4, 1e100, np.inf])
def test_p_is_scipys(t):
    found = two_sided_p(np.full(len(DEGREES), t), np.ones(len(DEGREES)), DEGREES)
    np.testing.assert_allclose(found, 2 * stats.t.sf(abs(t), DEGREES), rtol=1e-7, atol=1e-300)


@pytest.mark.parametrize("alpha", [0.5, 0.05, 0.05 / 3, 1e-4, 1e-9])
def test_the_critical_value_is_scipys(alpha):
    np.testing.assert_allclose(critical_t(DEGREES, alpha), stats.t.isf(alpha / 2, DEGREES), rtol=1e-8)


def test_without_noise_or_degrees():
    changes, errors, degrees = np.array([(0, 0, 4), (1, 0, 4), (1, np.nan, 4), (1, 1, 0), (1, 1, -1), (1, 1, np.nan)]).T
    np.testing.assert_equal(two_sided_p(changes, errors, degrees), [1, 0, *[np.nan] * 4])
    assert np.isnan(critical_t(degrees, 0.05)).tolist() == [False] * 3 + [True] * 3
