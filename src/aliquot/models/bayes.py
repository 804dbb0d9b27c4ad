"""Gaussian naive Bayes."""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.naive_bayes import GaussianNB

from aliquot.models.base import Classifier
from aliquot.models.linear import probabilities
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


class NaiveBayes(Classifier):
    """Fitted by scikit-learn's `GaussianNB`, and scored as its graph is.

    Where no column varies, it gives the class shares.

    Args:
        var_smoothing: The share of the largest column variance that is added to every variance.
    """

    def __init__(self, var_smoothing: float = 1e-9) -> None:
        self.var_smoothing = var_smoothing

    def to_onnx(self, graph: "Graph", x: str) -> str:
        # Written as differences from each mean: the expanded square cancels badly on narrow columns.
        squares = [
            graph.op("ReduceSumSquare", graph.op("Div", graph.op("Sub", x, mean), width), np.array([1]))
            for mean, width in zip(self.means_, self.widths_, strict=True)
        ]
        logits = graph.op("Sub", self.offsets_, graph.op("Concat", *squares, axis=1))
        return graph.probabilities(logits, len(self.means_))

    def _fit(self, X: FloatArray, y: IntArray) -> None:
        fit = GaussianNB(var_smoothing=self.var_smoothing).fit(X, y)
        variances = fit.var_ if np.ptp(X, axis=0).any() else np.ones_like(fit.var_)
        self.means_, self.widths_ = fit.theta_, np.sqrt(2 * variances)
        self.offsets_ = np.log(fit.class_prior_) - np.log(self.widths_).sum(axis=1)

    def _proba(self, X: FloatArray) -> FloatArray:
        pairs = zip(self.means_, self.widths_, strict=True)
        squares = np.column_stack([(((X - mean) / width) ** 2).sum(axis=1) for mean, width in pairs])
        return probabilities(self.offsets_ - squares)
