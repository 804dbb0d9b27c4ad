import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from onnxruntime import InferenceSession
from sklearn.neighbors import KNeighborsClassifier

from aliquot.estimators.graph import INPUT, Graph
from aliquot.models.neighbours import Neighbours


def test_without_ties_it_is_scikit_learns():
    rng = np.random.default_rng(0)
    X, y, new = rng.normal(1e4, 1, (200, 6)), rng.integers(3, size=200), rng.normal(1e4, 1, (50, 6))
    expected = KNeighborsClassifier(7).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(Neighbours(7).fit(X, y).predict_proba(new), expected)


@given(st.integers(0, 999), st.integers(1, 50))
def test_all_tied_rows_vote_here_and_in_onnx(seed, k):
    rng = np.random.default_rng(seed)
    grid, new, y = rng.integers(4, size=(40, 3)), rng.integers(4, size=(30, 3)), np.arange(40) % 3
    exact = np.square(new[:, None] - grid).sum(axis=2)
    votes = (exact <= np.sort(exact)[:, [min(k, 40) - 1]]) @ np.eye(3)[y]
    expected = votes / votes.sum(axis=1, keepdims=True)

    # Tenths are inexact, so equal distances now differ by rounding.
    model, graph = Neighbours(k).fit(grid * 0.1 + 7, y), Graph()
    session = InferenceSession(graph.model(model.to_onnx(graph, INPUT), 3, 3).SerializeToString())
    np.testing.assert_allclose(model.predict_proba(new * 0.1 + 7), expected, atol=1e-15)
    np.testing.assert_allclose(session.run(None, {INPUT: new * 0.1 + 7})[0], expected, atol=1e-15)
