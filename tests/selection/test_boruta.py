import numpy as np
import pytest
from scipy.stats import chisquare
from sklearn.datasets import make_classification

from aliquot.estimators.notes import FitNote
from aliquot.models.forest import kernels
from aliquot.selection.boruta import BorutaSelector
from tests.selection.plain_boruta import plain_run


def test_every_shuffle_is_as_likely_as_any_other():
    order, rank = np.empty((2, 24_000, 4), np.uint32)
    kernels.shuffle(0, order, rank)
    counts = np.unique(order, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert chisquare(counts).pvalue > 0.001
    np.testing.assert_array_equal(rank, np.argsort(order))


@pytest.mark.parametrize(("columns", "classes"), [(25, 2), (12, 3), (4, 2)])
def test_the_shortcuts_select_what_plain_runs_of_borutapy_share(columns, classes):
    X, y = make_classification(
        58, columns, n_informative=3, n_redundant=columns // 6, n_classes=classes, flip_y=0.1, random_state=2
    )
    X = X.round(1)
    runs = [plain_run(X, y, 7, number, 60) for number in range(5)]
    for seeds in 1, 2, 5:
        selector = BorutaSelector(seeds, max_iter=60, random_state=7).fit(X, y)
        np.testing.assert_array_equal(selector.get_support(), np.all(runs[:seeds], axis=0))


@pytest.mark.cohorts
def test_the_shortcuts_hold_on_real_ratios_where_seeds_disagree(cohorts):
    table = np.loadtxt(cohorts / "raman-mouse-colon/ratios59.csv", delimiter=",", skiprows=1)
    X, y = table[:, 1:], table[:, 0].astype(int)
    runs = np.array([plain_run(X, y, 0, number, 150) for number in range(5)])
    assert runs.all(axis=0).sum() < runs[0].sum()
    selector = BorutaSelector(5, max_iter=150, random_state=0).fit(X, y)
    np.testing.assert_array_equal(selector.get_support(), runs.all(axis=0))


def test_it_finds_planted_features_among_noise():
    random = np.random.default_rng(0)
    y = np.arange(120) % 2
    X = random.normal(size=(120, 60))
    X[:, [3, 30, 59]] += 1.5 * y[:, None]
    selector = BorutaSelector(3, max_iter=40, random_state=0).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [3, 30, 59]


def test_undecided_features_are_not_all_selected():
    """Too few iterations reject nothing, and then BorutaPy's `support_` marks every feature."""
    X, y = np.random.default_rng(0).normal(size=(60, 16)), np.arange(60) % 2
    X[:, 5] += 2 * y
    with pytest.warns(FitNote, match="confirmed no feature"):
        selector = BorutaSelector(max_iter=4, random_state=0).fit(X, y)
    assert not selector.confirmed_.any()
    assert selector.get_support().sum() == 4
    assert selector.get_support()[5]


def test_an_empty_intersection_keeps_the_features_that_lasted_longest():
    X, y = np.random.default_rng(3).normal(size=(40, 20)), np.arange(40) % 2
    first = BorutaSelector(1, max_iter=20, random_state=0).fit(X, y).confirmed_
    with pytest.warns(FitNote, match="lasted longest"):
        selector = BorutaSelector(50, max_iter=20, random_state=0).fit(X, y)
    assert not selector.confirmed_.any()
    assert selector.get_support().any()
    assert first[selector.get_support()].all()
