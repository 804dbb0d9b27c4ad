import numpy as np
import pytest
from scipy.stats import somersd

from aliquot.evidence.concordance import concordance, weighted_concordance


@pytest.mark.parametrize("seed", range(3))
def test_it_counts_pairs_as_a_double_loop_does(seed):
    rng = np.random.default_rng(seed)
    scores, values = rng.integers(9, size=60) / 3, rng.integers(12, size=60)
    is_observed, pair_weights, units = rng.random(60) < 0.6, rng.random(60), rng.integers(25, size=60)
    weights = rng.integers(4, size=(25, 70)).astype(np.uint8)

    is_lower = (values[:, None] < values) | ((values[:, None] == values) & ~is_observed)
    pairs = is_lower * (is_observed * pair_weights)[:, None]
    right = pairs * ((scores[:, None] < scores) + (scores[:, None] == scores) / 2)
    expected = [each @ right @ each / (each @ pairs @ each) for each in weights[units].T.astype(float)]
    found = weighted_concordance(scores, values, units, weights, is_observed, pair_weights)
    assert found == pytest.approx(expected)
    assert concordance(scores, values) == pytest.approx((somersd(values, scores).statistic + 1) / 2)


def test_it_is_undefined_without_a_pair():
    assert np.isnan(concordance(np.arange(3.0), np.ones(3)))
    assert np.isnan(concordance(np.arange(3.0), np.arange(3), np.zeros(3, bool)))
