"""Nearest neighbours, with a rule for ties that NumPy and onnxruntime apply alike."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from sklearn.utils import check_scalar, gen_batches

from aliquot.models.base import Classifier
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

_TIE = 1e-11  # relative to the terms of a squared distance: far above their rounding, far below real gaps
_DISTANCES_AT_ONCE = 2**21


class Neighbours(Classifier):
    """Each class's share among the nearest training rows, by Euclidean distance.

    Every row as near as the `n_neighbors`-th votes, so neither rounding nor the rows' order breaks a tie.

    Args:
        n_neighbors: How many rows vote. More give smoother probabilities.
    """

    embeds_rows = True

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def _fit(self, X: FloatArray, y: IntArray) -> None:
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        self.centre_ = X.mean(axis=0)
        rows = X - self.centre_
        # |x − row|² is x @ weights + offsets + |x|².
        self.weights_, self.offsets_ = -2 * rows.T, np.square(rows).sum(axis=1)
        self.votes_ = np.eye(len(self.classes_))[y]
        self.voters_ = min(self.n_neighbors, len(X))

    def _proba(self, X: FloatArray) -> FloatArray:
        batches = gen_batches(len(X), max(1, _DISTANCES_AT_ONCE // len(self.votes_)))
        votes = np.vstack([self._votes(X[batch] - self.centre_) for batch in batches])
        return votes / votes.sum(axis=1, keepdims=True)

    def _votes(self, X: FloatArray) -> FloatArray:
        lengths = np.square(X).sum(axis=1, keepdims=True)
        distances = X @ self.weights_ + self.offsets_ + lengths
        last = np.partition(distances, self.voters_ - 1, axis=1)[:, [self.voters_ - 1]]
        return (distances <= last + _TIE * (last + lengths)) @ self.votes_

    def to_onnx(self, graph: "Graph", x: str) -> str:
        along_rows = np.array([1])
        centred = graph.op("Sub", x, self.centre_)
        lengths = graph.op("ReduceSumSquare", centred, along_rows)
        distances = graph.op("Add", graph.affine(centred, self.weights_, self.offsets_), lengths)
        nearest, _ = graph.multi_op("TopK", 2, distances, np.array([self.voters_]), axis=1, largest=0)
        last = graph.take(nearest, [self.voters_ - 1])
        reach = graph.op("Add", last, graph.op("Mul", graph.op("Add", last, lengths), np.float64(_TIE)))
        votes = graph.op(
            "MatMul", graph.cast(graph.op("LessOrEqual", distances, reach), np.float64), self.votes_
        )
        return graph.op("Div", votes, graph.op("ReduceSum", votes, along_rows))
