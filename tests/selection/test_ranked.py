import numpy as np
from sklearn.feature_selection import SelectKBest, f_classif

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
