"""Fill gaps with values learned from the training rows."""

from typing import TYPE_CHECKING

import numpy as np

from aliquot.features.base import ColumnwiseTransformer
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.summaries import column_quantiles

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

_QUANTILES = {"median": 0.5, "minimum": 0.0, "floor": 0.0}


class Imputer(ColumnwiseTransformer):
    """Fill a number with its column's `median` or `minimum`, and a category with a level of its own.

    `floor` fills every column with the whole matrix's least value, rounded up: a detection limit.
    A column that is empty in training stays, as zeros, so the width never depends on the fold.

    Args:
        strategy: "median", "minimum" or "floor".
    """

    def __init__(self, strategy: str = "median") -> None:
        self.strategy = strategy

    def _fit(self, X: FloatArray, categorical: BoolArray) -> None:
        if self.strategy not in _QUANTILES:
            raise ValueError(f"strategy must be median, minimum or floor, not {self.strategy!r}.")
        fill = column_quantiles(X, [_QUANTILES[self.strategy]])[0]
        if self.strategy == "floor" and (measured := ~categorical & ~np.isnan(fill)).any():
            fill = np.ceil(fill[measured].min())
        self.fill_ = np.where(categorical, -1.0, np.nan_to_num(fill))

    def _transform(self, X: FloatArray) -> FloatArray:
        return np.where(np.isnan(X), self.fill_, X)

    def to_onnx(self, graph: "Graph", x: str) -> str:
        return graph.op("Where", graph.op("IsNaN", x), self.fill_, x)
