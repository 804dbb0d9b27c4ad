"""The scoring side of every linear classifier."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from aliquot.models.base import Classifier
from aliquot_scorer.arrays import FloatArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


def probabilities(logits: FloatArray) -> FloatArray:
    """Softmax of each row. A single column is the log-odds of the second of two classes."""
    return softmax(logits * np.array([-0.5, 0.5]) if logits.shape[1] == 1 else logits, axis=1)


class LinearClassifier(Classifier):
    """Fitting sets `coef_` and `intercept_`, with one row for two classes and otherwise one per class."""

    coef_: FloatArray
    intercept_: FloatArray

    def decision_function(self, X: ArrayLike) -> FloatArray:
        logits = self._scoring_data(X) @ self.coef_.T + self.intercept_
        return logits[:, 0] if logits.shape[1] == 1 else logits

    def _proba(self, X: FloatArray) -> FloatArray:
        return probabilities(X @ self.coef_.T + self.intercept_)

    def to_onnx(self, graph: "Graph", x: str) -> str:
        return graph.probabilities(graph.affine(x, self.coef_.T, self.intercept_), len(self.coef_))
