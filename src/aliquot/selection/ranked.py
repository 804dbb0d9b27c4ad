"""What selectors share that keep the `k` best input columns, whether numbers, categories or gappy."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from aliquot.features.covariates import unexplained
from aliquot.features.impute import Imputer
from aliquot.features.one_hot import OneHot
from aliquot.features.scale import Standardiser
from aliquot.selection.base import MaskSelector
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns


class RankedSelector(MaskSelector):
    """Subclasses write `_rank`, on standardised columns. A category counts by its best level."""

    allows_gaps = True

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        columns: Columns | None = None,
        covariates: FloatArray | None = None,
        response: FloatArray | None = None,
    ) -> Self:
        """Columns count for what they add to the `covariates`. A `response` stands in for the classes."""
        if self.k < 1:
            raise ValueError(f"k must be 1 or more, not {self.k}.")
        if response is None:
            matrix, labels = self._training_data(X, y)
            response = _of_classes(labels)
        else:
            matrix = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        if np.isnan(matrix).any():
            matrix = Imputer().fit_transform(matrix, columns=columns)
        one_hot = OneHot().fit(matrix, columns=columns)
        design = unexplained(Standardiser().fit_transform(one_hot.transform(matrix)), covariates)
        ranked = one_hot.sources_[self._rank(design, response, one_hot.sources_)]
        self.chosen_ = np.array(list(dict.fromkeys(ranked.tolist()))[: self.k])
        self.support_ = np.isin(np.arange(matrix.shape[1]), self.chosen_)
        return self

    def _rank(self, design: FloatArray, targets: FloatArray, sources: IntArray) -> IntArray:
        """Columns of `design`, best first, that come from at least `k` of the `sources`."""
        raise NotImplementedError


def _of_classes(labels: IntArray) -> FloatArray:
    """Scaled so that a column's squared products with these sum to its between-class variation."""
    indicators = (labels[:, None] == np.unique(labels)).astype(np.float64)
    return (indicators - indicators.mean(axis=0)) / np.sqrt(indicators.sum(axis=0))
