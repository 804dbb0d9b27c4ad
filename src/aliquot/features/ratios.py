"""The ratio of every pair of columns."""

import warnings
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from aliquot.estimators.notes import FitNote
from aliquot.features.base import FeatureMaker
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

MOST_COLUMNS = 200  # 19,900 ratios
ONE_COLUMN = "A single column has no ratio, so it was passed on as it is."
ZEROS = "A denominator was zero, and was replaced by half of the smallest value in its column."
NEGATIVES = "Some values before `ratios` are negative, so their ratios change sign."


class Ratios(FeatureMaker):
    """Of a/b and b/a, keeps the one whose mean is larger against its spread in the training rows.

    A denominator is kept at least `least_` away from zero: half of its column's smallest magnitude where
    training had zeros, and otherwise a thousandth of it, which only an outlandish sample reaches.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        matrix = validate_data(self, X, dtype=np.float64)
        width = matrix.shape[1]
        if width > MOST_COLUMNS:
            raise InputError(
                f"params.yaml: `ratios` takes at most {MOST_COLUMNS} columns, and was given {width}. "
                "Put `bands` or `screen` before it."
            )
        smallest = np.where(matrix == 0, np.inf, np.abs(matrix)).min(axis=0)
        has_zeros = (matrix == 0).any(axis=0)
        self.least_ = np.where(np.isinf(smallest), 1.0, smallest * np.where(has_zeros, 0.5, 1e-3))
        for applies, note in (
            (width == 1, ONE_COLUMN),
            (has_zeros.any(), ZEROS),
            (matrix.min() < 0, NEGATIVES),
        ):
            if applies:
                warnings.warn(note, FitNote, stacklevel=2)
        first, second = np.triu_indices(width, 1)
        forward, backward = self._divide(matrix, first, second), self._divide(matrix, second, first)
        # mean / sd of the two, cross-multiplied, since a constant ratio has no spread.
        flip = abs(backward.mean(axis=0)) * forward.std(axis=0) > abs(forward.mean(axis=0)) * backward.std(
            axis=0
        )
        self.numerators_, self.denominators_ = np.where(flip, second, first), np.where(flip, first, second)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        matrix = validate_data(self, X, dtype=np.float64, reset=False)
        return self._divide(matrix, self.numerators_, self.denominators_) if len(self.numerators_) else matrix

    def columns_out(self, columns: Columns) -> Columns:
        pairs = zip(self.numerators_, self.denominators_, strict=True)
        names = [f"{columns.names[above]}/{columns.names[below]}" for above, below in pairs]
        return columns.derived(names or columns.names)

    def to_onnx(self, graph: "Graph", x: str) -> str:
        if not len(self.numerators_):
            return x
        negative = graph.op("Less", x, np.float64(0))
        guarded = graph.op(
            "Where", negative, graph.op("Min", x, -self.least_), graph.op("Max", x, self.least_)
        )
        return graph.op("Div", graph.take(x, self.numerators_), graph.take(guarded, self.denominators_))

    def _divide(self, X: FloatArray, above: IntArray, below: IntArray) -> FloatArray:
        guarded = np.where(X < 0, np.minimum(X, -self.least_), np.maximum(X, self.least_))
        return X[:, above] / guarded[:, below]
