import numpy as np
import pytest
from onnxruntime import InferenceSession
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from aliquot.estimators.graph import INPUT, Graph
from aliquot.models.adaboost import AdaBoost


@pytest.mark.parametrize(("classes", "depth", "noise"), [(2, 1, 1), (4, 1, 1), (3, 3, 1), (2, 1, 0)])
def test_it_gives_scikit_learns_probabilities_even_on_thresholds(classes, depth, noise):
    rng = np.random.default_rng(0)
    y = np.arange(90) % classes
    X = (y[:, None] + noise * rng.normal(size=(90, 4))).round(1)
    new = np.vstack([X, X + 0.05])
    reference = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=20, random_state=0)
    expected = reference.fit(X, y).predict_proba(new)

    model, graph = AdaBoost(20, max_depth=depth, random_state=0).fit(X, y), Graph()
    session = InferenceSession(graph.model(model.to_onnx(graph, INPUT), 4, classes).SerializeToString())
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-12)
    np.testing.assert_allclose(session.run(None, {INPUT: new})[0], expected, atol=1e-12)
