"""The forests and the boosted trees against scikit-learn's, and what their leaves may hold."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from aliquot.models.forest.growth import Ranked, Responses, grow
from aliquot.models.forest.trees import LEAF
from aliquot.models.regression.boosted import BoostedGrades, BoostedNumbers, BoostedTimes
from aliquot.models.regression.forests import OrdinalForest, RegressionForest, SurvivalForest
from tests.models.regression.simulated import HORIZONS, simulated


@pytest.mark.parametrize("responses", [1, 3])
def test_a_tree_splits_as_scikit_learns_does_on_the_same_bootstrap(responses):
    X, y = simulated("number", 150)
    Y = np.column_stack([y, X[:, 2] ** 2 * 4, X[:, 3] * 3])[:, :responses]
    summed = Responses(np.column_stack([Y, np.eye(150)]), responses, np.arange(150))
    nodes = grow(Ranked.of(X), summed, trees=1, seed=1, max_depth=4, max_features=5, min_leaf=4)
    draws = nodes.counts[0, 1 + responses :]
    trees = nodes.averaging(nodes.counts[:, 1 : 1 + responses] / nodes.counts[:, :1], draws, "raw_value")
    drawn = draws > 0
    theirs = DecisionTreeRegressor(max_depth=4, min_samples_leaf=4).fit(X[drawn], Y[drawn], draws[drawn])
    np.testing.assert_allclose(trees.raw(X[drawn]).squeeze(), theirs.predict(X[drawn]))


def test_the_regression_forest_predicts_as_scikit_learns():
    (X, y), (new, _) = simulated("number"), simulated("number", seed=1)
    theirs = RandomForestRegressor(100, max_features="sqrt", min_samples_leaf=3, random_state=0).fit(X, y)
    difference = RegressionForest(random_state=0).fit(X, y).predict(new) - theirs.predict(new)
    assert np.sqrt(np.mean(difference**2)) < 0.08 * y.std()


def test_the_ordinal_forest_splits_far_grades_first():
    grades = np.arange(400) % 4
    X = np.column_stack([grades % 2, grades // 2])  # as classes, both columns tell as much
    forest = OrdinalForest(50, max_depth=1, max_features=None, random_state=0).fit(X, grades)
    assert forest.feature_importances_.tolist() == [0, 1]


@pytest.mark.parametrize("repeats", [1, 6])
@pytest.mark.parametrize(
    ("target", "model"),
    [
        ("number", RegressionForest(5, random_state=0)),
        ("ordered", OrdinalForest(5, random_state=0)),
        ("time", SurvivalForest(HORIZONS, 5, random_state=0)),
        ("number", BoostedNumbers(5, max_depth=8)),
        ("ordered", BoostedGrades(5, max_depth=8)),
        ("time", BoostedTimes(HORIZONS, 5, max_depth=8)),
    ],
)
def test_every_leaf_is_shared_by_several_patients(target, model, repeats):
    (X, y), patients = simulated(target, 80), np.tile(np.arange(80), repeats)
    X = X[patients] + np.random.default_rng(0).normal(0, 0.02, (len(patients), 5))
    trees = model.fit(X, y[patients], groups=patients).trees_
    leaves = np.flatnonzero(trees.feature == LEAF)
    reached = replace(trees, value=np.eye(len(trees.feature)), base=np.zeros(len(trees.feature))).raw(X)
    assert len(leaves) > 20
    assert min(len(set(patients[reached[:, leaf] > 0])) for leaf in leaves) >= model.min_samples_leaf >= 3


@pytest.mark.parametrize("model", [RegressionForest(20, random_state=0), BoostedNumbers(20)])
def test_the_unit_of_a_number_changes_nothing(model):
    X, y = simulated("number")
    np.testing.assert_allclose(model.fit(X, y * 2.0**-40).predict(X) * 2.0**40, model.fit(X, y).predict(X))


@pytest.mark.parametrize("model", [SurvivalForest([2, 5], 100, random_state=0), BoostedTimes([2, 5])])
def test_risks_are_near_the_true_ones(model):
    (X, y), (new, _) = simulated("time", 3000), simulated("time", seed=1)
    truth = 1 - np.exp(-np.outer(np.exp(new[:, 0] - new[:, 1]), [3, 6]) / 5)  # times were rounded down
    errors = model.fit(X, y).predict(new) - truth
    assert np.abs(errors).mean() < 0.08
    assert np.abs(errors.mean(axis=0)).max() < 0.04


@pytest.mark.parametrize("model", [OrdinalForest(5, random_state=0), BoostedGrades(5)])
def test_a_samplers_rows_count_one_by_one(model):
    X, y = simulated("ordered")
    groups = np.where(np.arange(200) < 120, np.arange(200), -1)
    np.testing.assert_array_equal(model.fit(X, y, groups).predict_proba(X), model.fit(X, y).predict_proba(X))
