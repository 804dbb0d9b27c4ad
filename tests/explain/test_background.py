import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from aliquot.explain.background import summarise
from aliquot_scorer.kinds.base import Columns

COLUMNS = Columns(("a", "b", "level", "gappy"), np.array([False, False, True, False]))


def table(size, seed=0):
    rng = np.random.default_rng(seed)
    first = rng.normal(size=size)
    gappy = np.where(np.arange(size) % 4 == 0, np.nan, rng.normal(size=size))
    return np.column_stack([first, first + 0.3 * rng.normal(size=size), rng.choice([0, 3, 7], size), gappy])


@given(st.integers(4, 200), st.integers(0, 9))
def test_no_measurement_is_copied_and_every_level_is_real(size, seed):
    matrix = table(size, seed)
    summary = summarise(matrix, COLUMNS, seed)
    assert not np.isin(summary[:, :2], matrix).any()
    assert set(summary[:, 2]) <= {0, 3, 7}


def test_it_keeps_means_spread_gaps_levels_and_correlation():
    matrix = table(320)
    summary = summarise(matrix, COLUMNS, 0)
    np.testing.assert_allclose(summary[:, :2].mean(axis=0), matrix[:, :2].mean(axis=0))
    np.testing.assert_allclose(summary[:, :2].std(axis=0), matrix[:, :2].std(axis=0), rtol=0.05)
    assert np.isnan(summary[:, 3]).mean() == 0.25
    assert set(summary[:, 2]) == {0, 3, 7}
    assert np.corrcoef(summary[:, :2].T)[0, 1] > 0.8
