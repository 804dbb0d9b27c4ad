import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.feature_selection import SelectFdr, SelectKBest, f_classif
from statsmodels.stats.multitest import multipletests

from aliquot.selection.panel import ForwardPanel
from aliquot.selection.screen import UnivariateScreen
from aliquot_scorer.kinds.base import Columns


def test_screen_agrees_with_the_f_test():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 90, p=[0.6, 0.3, 0.1])
    rows = rng.normal(size=(90, 200)) * rng.lognormal(size=200)
    expected = SelectKBest(f_classif, k=15).fit(rows, labels).get_support()
    np.testing.assert_array_equal(UnivariateScreen(15).fit(rows, labels).get_support(), expected)


def test_a_category_counts_by_its_levels_not_its_codes():
    rng = np.random.default_rng(0)
    region = rng.integers(0, 3, 300)
    labels = (region == 1).astype(int)  # the middle code, so the codes themselves do not correlate
    rows = np.column_stack([labels + rng.normal(size=300), region])
    columns = Columns(("marker", "region"), np.array([False, True]))
    assert UnivariateScreen(1).fit(rows, labels, columns).get_support().tolist() == [False, True]


def test_the_panel_is_greedy_ridge_regression():
    rng = np.random.default_rng(0)
    labels = np.arange(50) % 2
    rows = rng.normal(size=(50, 12)) @ rng.normal(size=(12, 12)) + labels[:, None] * rng.normal(size=12)
    design, target = (rows - rows.mean(axis=0)) / rows.std(axis=0), labels - 0.5

    def loss(chosen):
        part = design[:, chosen]
        weights = np.linalg.solve(part.T @ part + 12 * np.eye(len(chosen)), part.T @ target)
        return np.square(target - part @ weights).sum() + 12 * weights @ weights

    chosen = []
    for _ in range(5):
        chosen.append(min(set(range(12)) - set(chosen), key=lambda column: loss([*chosen, column])))
    assert ForwardPanel(5).fit(rows, labels).chosen_.tolist() == chosen


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("alpha", [0.01, 0.2, 0.5])
def test_a_false_discovery_rate_keeps_what_scikit_learn_keeps(classes, alpha):
    rng = np.random.default_rng(classes)
    labels = np.arange(80) % classes
    matrix = rng.normal(size=(80, 200)) + np.outer(labels == 1, np.linspace(1.8, -20, 200).clip(0))
    expected = SelectFdr(f_classif, alpha=alpha).fit(matrix, labels).get_support()
    assert 1 < expected.sum() < 50
    assert np.array_equal(UnivariateScreen(50, alpha).fit(matrix, labels).get_support(), expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_false_discovery_rate_counts_what_adds_to_the_covariates(seed):
    rng = np.random.default_rng(seed)
    covariates, matrix = rng.normal(size=(40, 6)), rng.normal(size=(40, 30))
    matrix[:, -5:] += 2 * covariates[:, :1]  # which only repeat a covariate
    values = 2 * covariates[:, 0] + matrix[:, :4] @ [1.5, 1.2, 0.9, 0.6] + rng.normal(size=40) / 2
    p_values = [sm.OLS(values, np.c_[np.ones(40), covariates, each]).fit().pvalues[-1] for each in matrix.T]
    for alpha in np.linspace(0.05, 0.9, 18):
        panel = ForwardPanel(30, alpha).fit(
            matrix, values, covariates=covariates, response=(values - values.mean())[:, None]
        )
        assert len(panel.chosen_) == max(multipletests(p_values, alpha, "fdr_bh")[0].sum(), 1)


def test_a_false_discovery_rate_keeps_at_least_one_and_at_most_k():
    rng = np.random.default_rng(0)
    labels, noise = np.arange(60) % 2, np.c_[np.full(60, 0.1), rng.normal(size=(60, 50))]
    assert len(ForwardPanel(8, 0.01).fit(noise, labels).chosen_) == 1
    assert len(ForwardPanel(8, 0.01).fit(noise + 3 * labels[:, None], labels).chosen_) == 8
    assert len(ForwardPanel(8, 0.5).fit(noise[:2], labels[:2]).chosen_) == 1
    with pytest.raises(ValueError, match="alpha must be"):
        ForwardPanel(8, 5).fit(noise, labels)
