import numpy as np
import onnxruntime
import pytest
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from aliquot.estimators.graph import INPUT, Graph
from aliquot.estimators.notes import FitNote
from aliquot.models import svm
from aliquot.models.svm import KERNELS, Svm


def cohort(classes):
    return make_classification(
        100, 6, n_informative=4, n_classes=classes, weights=[0.25] * (classes - 1), random_state=0
    )


@pytest.mark.parametrize("few_rows", [0, svm.FEW_ROWS])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kernel", KERNELS)
def test_margins_are_those_of_svc_and_the_graph_agrees(kernel, classes, few_rows, monkeypatch):
    monkeypatch.setattr(svm, "FEW_ROWS", few_rows)
    X, y = cohort(classes)
    params = {"kernel": kernel, "C": 2, "class_weight": "balanced", "coef0": 0.5}
    ours = Svm(**params).fit(X[:70], y[:70])
    theirs = OneVsRestClassifier(SVC(**params, shrinking=not few_rows)).fit(X[:70], y[:70])
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-6)
    graph = Graph()
    model = graph.model(ours.to_onnx(graph, INPUT), 6, classes).SerializeToString()
    exported = onnxruntime.InferenceSession(model).run(None, {INPUT: X})[0]
    np.testing.assert_allclose(exported, ours.predict_proba(X), atol=1e-12)


def test_the_linear_kernel_keeps_weights_and_no_row():
    X, y = cohort(2)
    model = Svm(kernel="linear").fit(X, y)
    assert not model.embeds_rows
    assert Svm().embeds_rows
    assert all(np.size(value) <= X.shape[1] for value in vars(model).values())
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expit(X @ model.coef_[0] + model.intercept_))


def test_an_unfinished_fit_is_noted(monkeypatch):
    monkeypatch.setattr(svm, "MOST_ITERATIONS", 3)
    with pytest.warns(FitNote, match="scale"):
        Svm().fit(*cohort(2))


def test_an_unknown_kernel_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'rbf'"):
        Svm(kernel="rfb").fit(*cohort(2))


def test_a_grid_equals_separate_fits():
    X, y = cohort(3)
    grid = [Svm(C, kernel=kernel) for C in (0.5, 3) for kernel in KERNELS]
    for model, scores in zip(grid, Svm.score_grid(grid, X[:70], y[:70], X), strict=True):
        np.testing.assert_array_equal(scores, Svm(**model.get_params()).fit(X[:70], y[:70]).predict_proba(X))
