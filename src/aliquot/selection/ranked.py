"""What selectors share that keep the `k` best input columns, whether numbers, categories or gappy."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth
from scipy.special import betaincc
from scipy.stats import false_discovery_control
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

    def __init__(self, k: int = 10, alpha: float | None = None) -> None:
        self.k = k
        self.alpha = alpha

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
        if self.alpha is not None and not 0 < self.alpha <= 1:
            raise ValueError(f"alpha must be above 0 and at most 1, not {self.alpha}.")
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
        count = self.k
        if self.alpha is not None:
            is_found = false_discovery_control(_p_values(design, response, covariates)) <= self.alpha
            count = np.clip(len(set(one_hot.sources_[is_found])), 1, self.k)
        self.chosen_ = np.array(list(dict.fromkeys(ranked.tolist()))[:count])
        self.support_ = np.isin(np.arange(matrix.shape[1]), self.chosen_)
        return self

    def _rank(self, design: FloatArray, targets: FloatArray, sources: IntArray) -> IntArray:
        """Columns of `design`, best first, that come from at least `k` of the `sources`."""
        raise NotImplementedError


def _p_values(design: FloatArray, response: FloatArray, covariates: FloatArray | None) -> FloatArray:
    """Of each column's F test, given the covariates, which `design` is already free of."""
    basis = orth(unexplained(response - response.mean(axis=0), covariates), rcond=1e-8)
    spent = 0 if covariates is None else np.linalg.matrix_rank(covariates - covariates.mean(axis=0))
    tested, left = basis.shape[1], len(design) - 1 - spent - basis.shape[1]
    if min(tested, left) < 1:
        return np.ones(design.shape[1])
    # The floor keeps the rounding errors of a constant column, or of a covariate's copy, from counting.
    explained = np.square(basis.T @ design).sum(axis=0) / np.maximum(np.square(design).sum(axis=0), 1e-9)
    return betaincc(tested / 2, left / 2, np.minimum(explained, 1))


def _of_classes(labels: IntArray) -> FloatArray:
    """Scaled so that a column's squared products with these sum to its between-class variation."""
    indicators = (labels[:, None] == np.unique(labels)).astype(np.float64)
    return (indicators - indicators.mean(axis=0)) / np.sqrt(indicators.sum(axis=0))
