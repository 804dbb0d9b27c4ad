import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from aliquot.features.components import Pca
from aliquot.features.impute import Imputer
from aliquot.features.one_hot import OneHot
from aliquot.features.scale import Standardiser
from aliquot_scorer.kinds.base import Columns

MIXED = Columns(("age", "margin"), np.array([False, True]))


@pytest.fixture
def gappy():
    rng = np.random.default_rng(0)
    return np.where(rng.random((41, 6)) < 0.2, np.nan, rng.lognormal(size=(41, 6)))


def test_imputer_agrees_with_scikit_learn(gappy):
    expected = SimpleImputer(strategy="median").fit_transform(gappy)
    np.testing.assert_allclose(Imputer().fit_transform(gappy), expected)


def test_imputer_keeps_an_empty_column_and_gives_a_missing_category_its_own_level():
    rows = np.array([[np.nan, 1.0], [np.nan, np.nan]])
    assert Imputer().fit_transform(rows, columns=MIXED).tolist() == [[0, 1], [0, -1]]


@pytest.mark.parametrize(("strategy", "expected"), [("minimum", [1.5, 7.0]), ("floor", [2.0, 2.0])])
def test_imputer_can_take_a_gap_for_a_low_value(strategy, expected):
    imputer = Imputer(strategy).fit([[1.5, 7.0], [3.0, 9.0]])
    assert imputer.transform([[np.nan, np.nan]]).tolist() == [expected]


def test_standardiser_agrees_with_scikit_learn(gappy):
    gappy[:, 0] = 0.1  # constant, but its mean is not exact
    np.testing.assert_allclose(
        Standardiser().fit_transform(gappy), StandardScaler().fit_transform(gappy), atol=1e-12
    )


def test_squashing_keeps_the_order_and_tames_an_outlier():
    values = np.r_[np.linspace(0, 1, 99), 1e6][:, None]
    squashed = Standardiser(squash=True).fit_transform(values)[:, 0]
    assert (np.diff(squashed) > 0).all()
    assert squashed[-1] < 5
    assert np.ptp(squashed[:-1]) > 2  # plain scaling leaves them 1e-5 apart


def test_one_hot_sets_no_indicator_for_an_unseen_level():
    one_hot = OneHot().fit([[50, 0], [60, 2]], columns=MIXED)
    assert one_hot.transform([[70, 2], [80, 1], [90, np.nan]]).tolist() == [
        [70, 0, 1],
        [80, 0, 0],
        [90, 0, 0],
    ]
    assert one_hot.columns_out(MIXED).names == ("age", "margin", "margin")


def test_components_are_pcas_and_shrink_to_fit_a_small_fold():
    rows = np.random.default_rng(0).normal(size=(6, 20))
    np.testing.assert_allclose(Pca(10).fit_transform(rows), PCA(5).fit_transform(rows), atol=1e-10)
