"""Turn category codes into indicator columns."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aliquot.features.base import ColumnwiseTransformer
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


class OneHot(ColumnwiseTransformer):
    """One indicator for each level seen in training, in its column's place. Other levels set none.

    `sources_` gives each output's input column, and `levels_` its level (NaN for a number).
    """

    def _fit(self, X: FloatArray, categorical: BoolArray) -> None:
        levels = [np.array([np.nan])] * X.shape[1]
        for column in np.flatnonzero(categorical):
            seen = np.unique(X[~np.isnan(X[:, column]), column])
            levels[column] = seen if len(seen) else np.array([-1.0])
        self.sources_ = np.repeat(np.arange(X.shape[1]), [len(each) for each in levels])
        self.levels_ = np.concatenate(levels)

    def _transform(self, X: FloatArray) -> FloatArray:
        is_number = np.isnan(self.levels_)
        if is_number.all():
            return X
        spread = X[:, self.sources_]
        return np.where(is_number, spread, spread == self.levels_)

    def columns_out(self, columns: Columns) -> Columns:
        return replace(columns.take(self.sources_), categorical=np.zeros(len(self.sources_), dtype=bool))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """An indicator is called `column_code`."""
        names = super().get_feature_names_out(input_features)[self.sources_]
        return names + np.array(
            ["" if np.isnan(code) else f"_{code:g}" for code in self.levels_], dtype=object
        )

    def to_onnx(self, graph: "Graph", x: str) -> str:
        is_number = np.isnan(self.levels_)
        if is_number.all():
            return x
        spread = graph.take(x, self.sources_)
        return graph.op(
            "Where", is_number, spread, graph.cast(graph.op("Equal", spread, self.levels_), np.float64)
        )
