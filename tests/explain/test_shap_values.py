from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit

from aliquot.cohort.folds import Split
from aliquot.explain import attribution
from aliquot.explain.background import summarise
from aliquot.explain.rescale import carried
from aliquot.explain.shap_values import ShapExplainer
from aliquot.explain.uncompiled import shap
from aliquot.models.catalogue import MODELS
from aliquot.models.ensemble import Ensemble
from aliquot.models.forest.trees import as_float32, trees_of
from aliquot.search.candidates import Step
from aliquot.search.fitting import TrainingData, fit_split
from aliquot.targets.classes.calibration import Calibration
from aliquot.targets.classes.output import ClassProbabilities
from aliquot_scorer.kinds.base import Columns

COLUMNS = Columns(("marker", "size", "margin", "noise"), np.array([False, False, True, False]))
STANDARD = (Step("impute"), Step("scale"), Step("one-hot"))
SMALL = {"mlp": {"max_iter": 30}, "forest": {"n_estimators": 20}, "xgboost": {"n_estimators": 20}}


def table(classes):
    """Rounded values, which sit on split thresholds, with a category and gaps."""
    rng = np.random.default_rng(classes)
    labels = np.arange(72) % classes
    matrix = (rng.normal(size=(72, 4)) + np.outer(labels, [1.5, 0.5, 0, 0])).round(1)
    matrix[:, 2] = (labels + rng.integers(2, size=72)) % 3
    matrix[::9, 1] = np.nan
    return matrix, labels


def fitted(matrix, labels, columns, *parts, classes=None):
    output = ClassProbabilities(classes or labels.max() + 1)
    data = TrainingData(matrix, labels, np.arange(len(labels)), columns, output, 0)
    everyone = Split(np.arange(len(labels)), np.arange(0))
    outcome = fit_split(data, everyone, {"": tuple((part.key, part) for part in parts)}, {})[0][""]
    assert outcome.failure is None
    return outcome.pipeline


def explained(pipelines, matrix, columns, rows=4):
    """The explanation of the first rows, once it is known to add up to the calibrated probability."""
    ensemble, width = Ensemble(tuple(pipelines)), pipelines[0].output.width
    calibration = Calibration(1.7, tuple(np.linspace(0, 0.6, width)))
    explainer = ShapExplainer(ensemble, summarise(matrix, columns, 0), columns, calibration)
    explanation = explainer.explain(matrix[:rows])
    expected = calibration.apply(ensemble.scores(matrix[:rows]))
    np.testing.assert_allclose(explanation.output, expected, atol=2e-5)
    return explanation


def shapley(function, row, background):
    """By the definition: the mean gain of each column over every order."""
    values, orders = 0, list(permutations(range(len(row))))
    for order in orders:
        mixed, gains = background.copy(), {}
        for column in order:
            before = function(mixed).mean(axis=0)
            mixed[:, column] = row[column]
            gains[column] = function(mixed).mean(axis=0) - before
        values = values + np.array([gains[column] for column in range(len(row))]) / len(orders)
    return values


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", [name for name, entry in MODELS.items() if "classes" in entry.targets])
def test_every_model_adds_up_in_the_users_names(model, classes):
    matrix, labels = table(classes)
    pipeline = fitted(matrix, labels, COLUMNS, *STANDARD, Step(model, SMALL.get(model, {})))
    explanation = explained([pipeline], matrix, COLUMNS)
    assert explanation.columns.names == COLUMNS.names
    np.testing.assert_array_equal(explanation.data, matrix[:4])
    is_exact = model in {"logistic", "lasso", "lda", "pls-da", "forest", "xgboost", "tree", "adaboost"}
    assert explanation.methods[0].startswith("exact") == is_exact


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", ["forest", "xgboost"])
def test_tree_values_are_shapley_values(model, classes):
    matrix, labels = table(classes)
    pipeline = fitted(matrix, labels, COLUMNS, Step("impute"), Step(model, SMALL[model]))
    rows, background = pipeline.model_input(matrix[:1]), pipeline.model_input(matrix[10:20])
    found = attribution.exact(pipeline.model, background).values(rows)[0]
    np.testing.assert_allclose(found, shapley(pipeline.model.trees_.raw, rows[0], background), atol=1e-6)


@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize("model", ["forest", "xgboost", "tree"])
def test_tree_values_are_those_of_the_shap_library(model, classes):
    """Deep trees that ask for a column twice, gaps, and more background rows than walk together."""
    matrix, labels = table(classes)
    steps = [] if model == "xgboost" else [Step("impute")]
    pipeline = fitted(matrix, labels, COLUMNS, *steps, Step(model, SMALL.get(model, {})))
    rows = as_float32(pipeline.model_input(matrix)).astype(float)
    expected = shap.TreeExplainer(trees_of(pipeline.model).for_shap(), rows[35:]).shap_values(rows[:20])
    found = attribution.exact(pipeline.model, rows[35:]).values(rows[:20])
    np.testing.assert_allclose(found, expected.reshape(found.shape), atol=1e-6)


def test_permutation_values_are_exact_for_pairwise_interactions():
    def function(rows):
        return np.column_stack([rows[:, 0] * rows[:, 1] + rows[:, 2], rows[:, 0] ** 2])

    rows = np.random.default_rng(0).normal(size=(6, 4))
    found = attribution.permuted(function, rows[1:], np.arange(4)).values(rows[:1])[0]
    np.testing.assert_allclose(found, shapley(function, rows[0], rows[1:]), atol=1e-9)


def test_a_wide_input_is_scored_a_bounded_number_of_times():
    rows, cells = np.random.default_rng(0).normal(size=(3, 20_000)), []

    def function(matrix):
        cells.append(matrix.size)
        return np.tanh(matrix[:, :2])

    found = attribution.permuted(function, rows[1:], np.arange(20_000))
    values = found.values(rows[:1])[0]
    assert sum(cells) < 5e6 and "blocks" in found.method
    np.testing.assert_allclose(found.base + values.sum(axis=0), np.tanh(rows[0, :2]))
    assert not values[1000:].any()


def test_an_average_of_unlike_members_with_unlike_features():
    matrix, labels = table(5)
    pipelines = [
        fitted(matrix, labels, COLUMNS, *STANDARD, Step("screen", {"k": 1}), Step("logistic")),
        fitted(matrix, labels, COLUMNS, Step("one-hot"), Step("xgboost", SMALL["xgboost"])),
        fitted(matrix, labels, COLUMNS, *STANDARD, Step("naive-bayes")),
    ]
    explanation = explained(pipelines, matrix, COLUMNS, rows=12)
    assert sorted(explanation.columns.names) == sorted(COLUMNS.names)
    assert explanation.columns.names[explanation.importance.argmin()] in ("noise", "size")
    assert len(explanation.methods) == 3


def test_models_behind_the_same_steps_get_the_mean_of_their_own_values():
    matrix, labels = table(2)
    models = [Step("svm", {"C": C}) for C in (0.3, 1, 3)] + [Step("svm", {"kernel": "linear"})]
    wanted = {model.key: tuple((part.key, part) for part in (*STANDARD, model)) for model in models}
    data = TrainingData(matrix, labels, np.arange(72), COLUMNS, ClassProbabilities(2), 0)
    fits = fit_split(data, Split(np.arange(72), np.arange(0)), wanted, {})[0]
    pipelines, background = [fits[key].pipeline for key in wanted], summarise(matrix, COLUMNS, 0)

    together, *alone = (
        ShapExplainer(Ensemble(tuple(some)), background, COLUMNS, Calibration(1.0, (0.0, 0.0)))
        for some in (pipelines, *zip(pipelines))
    )

    assert len(together._members) == 2
    expected = np.mean([each.explain(matrix[:4]).values for each in alone], axis=0)
    np.testing.assert_allclose(together.explain(matrix[:4]).values, expected, atol=1e-6)


def test_a_samples_values_do_not_depend_on_its_batch():
    matrix, labels = table(2)
    pipeline = fitted(matrix, labels, COLUMNS, *STANDARD, Step("kernel"))
    explainer = ShapExplainer(
        Ensemble((pipeline,)), summarise(matrix, COLUMNS, 0), COLUMNS, Calibration(1, (0, 0))
    )
    np.testing.assert_allclose(
        explainer.explain(matrix[:3]).values[2], explainer.explain(matrix[2:3]).values[0]
    )


def test_components_are_folded_back_into_columns():
    matrix, labels = table(2)
    matrix, columns = np.nan_to_num(matrix), Columns.numeric(COLUMNS.names)
    pipeline = fitted(matrix, labels, columns, Step("pca", {"n_components": 2}), Step("logistic"))
    explanation = explained([pipeline], matrix, columns)
    weights = pipeline.model.coef_[0] @ pipeline.transformers[0][1].components_
    exact = weights * (matrix[:4] - summarise(matrix, columns, 0).mean(axis=0))
    factors = explanation.values[..., 1] / exact
    assert (factors > 0).all()
    np.testing.assert_allclose(factors, factors[:, [0, 0, 0, 0]], rtol=1e-6)

    steps = Step("pca", {"n_components": 3}), Step("scale"), Step("screen", {"k": 2})
    curved = explained([fitted(matrix, labels, columns, *steps, Step("naive-bayes"))], matrix, columns, 20)
    assert curved.columns.names == columns.names
    assert curved.importance.argmax() == 0


def test_ratios_go_by_their_own_names():
    matrix, labels = table(2)
    matrix, columns = np.exp(matrix[:, [0, 3]]), Columns.numeric(["a", "b"])
    pipeline = fitted(matrix, labels, columns, Step("ratios"), Step("scale"), Step("logistic"))
    explanation = explained([pipeline], matrix, columns)
    assert explanation.columns.names == pipeline.columns.names
    np.testing.assert_allclose(explanation.data, pipeline.transformers[0][1].transform(matrix[:4]))


@pytest.mark.parametrize(
    ("parts", "method"),
    [
        ([Step("sklearn.ensemble.ExtraTreesClassifier", {"n_estimators": 5})], "exact TreeSHAP"),
        ([Step("sklearn.linear_model.LogisticRegression")], "exact linear SHAP"),
        ([Step("sklearn.linear_model.SGDClassifier", {"loss": "log_loss"})], "permutation SHAP"),
        ([Step("sklearn.preprocessing.Normalizer"), Step("logistic")], "permutation SHAP"),
    ],
)
def test_a_users_own_estimators(parts, method):
    matrix, labels = table(3)
    assert explained([fitted(matrix, labels, COLUMNS, *STANDARD, *parts)], matrix, COLUMNS).methods == (
        method,
    )


def test_a_class_that_the_fold_lacked():
    matrix, labels = table(2)
    pipeline = fitted(matrix, labels * 2, COLUMNS, *STANDARD, Step("logistic"), classes=3)
    assert explained([pipeline], matrix, COLUMNS).values.shape[2] == 3


def test_trees_without_a_split_explain_nothing():
    matrix, labels = table(2)
    pipeline = fitted(matrix, labels, COLUMNS, Step("xgboost", {"n_estimators": 2, "gamma": 1e6}))
    assert not explained([pipeline], matrix, COLUMNS).values.any()


def test_contributions_that_cancel_keep_their_size():
    values = np.array([[[2.0], [-2.0]]])
    np.testing.assert_allclose(carried(values, np.zeros(1), expit), values / 4, rtol=1e-6)
