import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import binomtest
from statsmodels.stats.proportion import proportion_confint

from aliquot.evidence.intervals import agresti_coull, delong, newcombe, percentiles, wilson

# pROC's example (Robin et al. 2011): the outcomes of aSAH in ascending order of ndka. A word is a tie.
ASAH = (
    "0 1 0 0 1 1 1 0 0 0 0 0 0 0 0 0 1 0 0 0 0 0 0 1 1 0 0 1 0 00 0 1 01 0 0 0 0 1 0 0 1 0 0 0 0 0 0 1 1 1 "
    "0 1 0 0 1 0 0 0 0 0 1 0 01 0 0 1 0 0 1 1 0 1 1 0 0 01 1 1 0 0 0 1 0 0 0 0 1 1 1 1 0 0 1 0 0 0 1 1 1 1 "
    "0 0 1 0 1 0 1 0 1"
)


def test_delong_gives_the_published_values_of_proc():
    ranks, poor = np.array([(rank, int(each)) for rank, tie in enumerate(ASAH.split()) for each in tie]).T
    auc = delong(ranks, poor == 1)
    assert (auc.value, auc.low, auc.high) == pytest.approx((0.61196, 0.50124, 0.72267), abs=1e-5)


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_agrees_with_scipy(count, share):
    hits = round(share * count)
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    np.testing.assert_allclose(wilson(hits / count, count), expected, atol=1e-12)


@pytest.mark.parametrize("hits", [0, 1, 12, 19, 20])
def test_agresti_coull_agrees_with_statsmodels(hits):
    expected = proportion_confint(hits, 20, method="agresti_coull")
    np.testing.assert_allclose(agresti_coull(hits / 20, 20), expected, atol=1e-12)


@pytest.mark.parametrize("auc", [0.5, 0.8, 1.0])
def test_newcombe_ends_at_the_root_of_its_equation(auc):
    def excess(theta):
        variance = theta * (1 - theta) * (1 + 19 * ((1 - theta) / (2 - theta) + theta / (1 + theta))) / 300
        return (theta - auc) ** 2 - 1.959964**2 * variance

    low, high = newcombe(auc, 10, 30)
    assert low == pytest.approx(brentq(excess, 0, auc - 1e-6))
    assert high == pytest.approx(1 if auc == 1 else brentq(excess, auc, 1))


def test_percentiles_skip_undefined_draws():
    draws = np.full((300, 2), np.nan)
    draws[:201, 0] = np.arange(201)
    np.testing.assert_array_equal(percentiles(draws), [[5, np.nan], [195, np.nan]])
