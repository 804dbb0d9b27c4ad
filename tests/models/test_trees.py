import numpy as np
import onnxruntime
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from aliquot.estimators.graph import INPUT, Graph
from aliquot.models.boosting import BoostedTrees
from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.models.forest.trees import LEAF, Trees, as_float32


def rounded_cohort(classes, gaps=False):
    random = np.random.default_rng(0)
    X = random.normal(size=(120, 4)).round(1)
    y = np.digitize(X[:, 0] + X[:, 1] + random.normal(size=120), [0, 1][: classes - 1])
    return np.where(random.random(X.shape) < 0.15 * gaps, np.nan, X), y


def on_thresholds(trees, X):
    """Rows with one value on a threshold, or a hair to either side of it in either precision."""
    splits = np.flatnonzero((trees.feature != LEAF) & (abs(trees.threshold) < 1e30))[:150]
    at = trees.threshold[splits]
    above = np.nextafter(at, np.float32(np.inf)).astype(float)
    rows = []
    for values in at, above, (at + above) / 2, np.nextafter(at.astype(float), np.inf):
        rows.append(X[splits % len(X)])
        rows[-1][np.arange(len(splits)), trees.feature[splits]] = values
    return np.vstack([X, *rows])


def exported(trees, X):
    graph = Graph()
    model = graph.model(trees.to_onnx(graph, INPUT), X.shape[1], max(2, len(trees.base)))
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {INPUT: X})[0]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(), RandomForestClassifier(10), ExtraTreesClassifier(10)], ids=repr
)
def test_scikit_learns_trees_take_the_same_branches_on_thresholds_and_gaps(model, classes):
    X, y = rounded_cohort(classes, gaps=True)
    trees = Trees.from_sklearn(model.set_params(random_state=0).fit(X, y))
    rows = on_thresholds(trees, X)
    np.testing.assert_allclose(trees.probabilities(rows), model.predict_proba(rows), atol=1e-14)
    np.testing.assert_allclose(exported(trees, rows), model.predict_proba(rows), atol=1e-14)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", [FastForestClassifier(20, random_state=0), BoostedTrees(20)], ids=repr)
def test_onnx_agrees_on_thresholds_and_shap_adds_up(model, classes):
    import shap

    X, y = rounded_cohort(classes, gaps=isinstance(model, BoostedTrees))
    trees = model.fit(X, y).trees_
    rows = on_thresholds(trees, X)
    np.testing.assert_allclose(exported(trees, rows), model.predict_proba(rows), atol=1e-14)
    for background in None, as_float32(X[:20]):
        explainer = shap.TreeExplainer(trees.for_shap(), background)
        total = explainer.shap_values(rows).sum(axis=1) + explainer.expected_value
        np.testing.assert_allclose(total.reshape(len(rows), -1), trees.raw(rows), atol=1e-6)


@pytest.mark.parametrize("model", [FastForestClassifier(30, random_state=0), BoostedTrees(3)], ids=repr)
@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 1], [0, 1, 2, 2]])
def test_trees_of_one_leaf_are_exported(model, labels):
    X = np.arange(len(labels), dtype=float)[:, None]
    trees = model.fit(X, labels).trees_
    assert (np.diff(trees.starts) == 1).any()
    np.testing.assert_allclose(exported(trees, X), model.predict_proba(X), atol=1e-14)


def test_many_classes_need_only_a_few_copies_of_the_forest():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 5)).round(1), np.arange(200) % 20
    model = FastForestClassifier(10, min_samples_leaf=3, random_state=0).fit(X, y)
    rows = on_thresholds(model.trees_, X)
    np.testing.assert_allclose(exported(model.trees_, rows), model.predict_proba(rows), atol=1e-14)
    model.trees_.to_onnx(graph := Graph(), INPUT)
    splits = [
        len(each.ints) for node in graph.nodes for each in node.attribute if each.name == "nodes_featureids"
    ]
    assert sum(splits) < 5 * (model.trees_.feature != LEAF).sum()
