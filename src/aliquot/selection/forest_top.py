"""The first step of the two-step forest: keep the columns that a forest finds most important."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from aliquot.models.forest.classifier import FastForestClassifier, draw_seed
from aliquot.runtime.store import digest
from aliquot.selection.base import MaskSelector
from aliquot_scorer.arrays import FloatArray, IntArray

# The search tries the values of `k` one after another, so the last forest's importances are all it needs.
_last_ranking: tuple[str, FloatArray] = ("", np.empty(0))


class ForestTop(MaskSelector):
    """The `k` columns of the greatest Gini importance; of equals, the first.

    Args:
        k: How many input columns to keep.
        n_estimators: The forest's trees. More give a steadier ranking.
        random_state: Seeds the forest.
    """

    def __init__(
        self, k: int = 30, *, n_estimators: int = 100, random_state: int | np.random.RandomState | None = None
    ) -> None:
        self.k = k
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.k, "k", Integral, min_val=1)
        matrix, codes = self._training_data(X, y)
        self.importances_ = _importances(matrix, codes, self.n_estimators, draw_seed(self.random_state))
        best = np.argsort(-self.importances_, kind="stable")[: self.k]
        self.support_ = np.isin(np.arange(matrix.shape[1]), best)
        return self


def _importances(matrix: FloatArray, labels: IntArray, trees: int, seed: int) -> FloatArray:
    global _last_ranking
    key, (last_key, importances) = digest(matrix, labels, trees, seed), _last_ranking
    if key != last_key:
        importances = FastForestClassifier(trees, random_state=seed).fit(matrix, labels).feature_importances_
        _last_ranking = key, importances
    return importances.copy()
