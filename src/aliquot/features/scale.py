"""Bring numeric columns to a common scale."""

from typing import TYPE_CHECKING

import numpy as np

from aliquot.features.base import ColumnwiseTransformer
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.summaries import column_quantiles

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

_NORMAL_IQR = 1.349
_SQUASH_LIMIT = 3.0


class Standardiser(ColumnwiseTransformer):
    """Give each numeric column mean 0 and standard deviation 1. Categories are left as they are.

    With `squash`, a column is first centred on its median and bent smoothly to within three robust
    standard deviations of it. That keeps the order of its values, and tames a long tail.

    Args:
        squash: Whether to tame long tails first.
    """

    def __init__(self, squash: bool = False) -> None:
        self.squash = squash

    def _fit(self, X: FloatArray, categorical: BoolArray) -> None:
        if self.squash:
            low, median, high = np.nan_to_num(column_quantiles(X, [0.25, 0.5, 0.75]))
            spread = np.where(high > low, (high - low) / _NORMAL_IQR, _moments(X)[1])
            self.median_ = np.where(categorical, 0.0, median)
            self.bend_ = np.where(categorical, 0.0, 1 / (_SQUASH_LIMIT * spread))
        mean, deviation = _moments(self._squashed(X))
        self.mean_ = np.where(categorical, 0.0, mean)
        self.scale_ = np.where(categorical, 1.0, deviation)

    def _transform(self, X: FloatArray) -> FloatArray:
        return (self._squashed(X) - self.mean_) / self.scale_

    def _squashed(self, X: FloatArray) -> FloatArray:
        if not self.squash:
            return X
        centred = X - self.median_
        return centred / np.sqrt(np.square(centred * self.bend_) + 1.0)

    def to_onnx(self, graph: "Graph", x: str) -> str:
        # The same operations in the same order, so that a value on a tree's threshold stays on it.
        if self.squash:
            x = graph.op("Sub", x, self.median_)
            bent = graph.op("Mul", x, self.bend_)
            x = graph.op("Div", x, graph.op("Sqrt", graph.op("Add", graph.op("Mul", bent, bent), 1.0)))
        return graph.op("Div", graph.op("Sub", x, self.mean_), self.scale_)


def _moments(X: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each column's mean and standard deviation; 1 for a column that is constant up to rounding."""
    seen = ~np.isnan(X)
    count = np.maximum(seen.sum(axis=0), 1)
    mean = X.sum(axis=0, where=seen) / count
    deviation = np.sqrt(np.square(X - mean).sum(axis=0, where=seen) / count)
    return mean, np.where(deviation > 1e-12 * np.abs(mean), deviation, 1.0)
