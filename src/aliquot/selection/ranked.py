"""What selectors share that keep the `k` best input columns, whether numbers, categories or gappy."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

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

    def fit(self, X: ArrayLike, y: ArrayLike, columns: Columns | None = None) -> Self:
        if self.k < 1:
            raise ValueError(f"k must be 1 or more, not {self.k}.")
        matrix, labels = self._training_data(X, y)
        if np.isnan(matrix).any():
            matrix = Imputer().fit_transform(matrix, columns=columns)
        one_hot = OneHot().fit(matrix, columns=columns)
        design = Standardiser().fit_transform(one_hot.transform(matrix))
        indicators = (labels[:, None] == np.unique(labels)).astype(np.float64)
        # Scaled so that a column's squared products with these sum to its between-class variation.
        targets = (indicators - indicators.mean(axis=0)) / np.sqrt(indicators.sum(axis=0))
        ranked = one_hot.sources_[self._rank(design, targets, one_hot.sources_)]
        self.chosen_ = np.array(list(dict.fromkeys(ranked.tolist()))[: self.k])
        self.support_ = np.isin(np.arange(matrix.shape[1]), self.chosen_)
        return self

    def _rank(self, design: FloatArray, targets: FloatArray, sources: IntArray) -> IntArray:
        """Columns of `design`, best first, that come from at least `k` of the `sources`."""
        raise NotImplementedError
