"""Oversampling that copes with tiny classes and invents no category."""

import warnings
from typing import Any, ClassVar

import numpy as np
from imblearn.base import BaseSampler
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC
from imblearn.under_sampling import EditedNearestNeighbours
from imblearn.utils import check_sampling_strategy
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from aliquot.estimators.checks import are_plain_classes
from aliquot.estimators.notes import FitNote
from aliquot.features.base import categorical_mask
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns

_MOST_LEVELS = 10


class Smote(BaseSampler):
    """SMOTE (Chawla et al. 2002), raising every class to the size of the largest.

    Categories, and numeric columns of a few values such as grades, get a value that their
    neighbours have, never one in between. `sample_indices_` gives each row's origin; -1 is synthetic.

    Args:
        k_neighbors: A new row lies between a row and one of so many neighbours; fewer in a small class.
        random_state: Seeds the new rows.
    """

    expected_failed_checks: ClassVar[dict[str, str]] = {"check_samplers_sparse": "its rows are always dense"}
    # What imbalanced-learn's base class asks of a sampler.
    sampling_strategy, _sampling_type = "auto", "over-sampling"
    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def __init__(self, k_neighbors: int = 5, random_state: int | None = None) -> None:
        self.k_neighbors = k_neighbors
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any, columns: Columns | None = None) -> tuple[Any, Any]:
        if not are_plain_classes(X, y):
            return super().fit_resample(X, y, columns=columns)
        validate_data(self, X, y, skip_check_array=True)  # the sampler within checks them in full
        self.sampling_strategy_ = check_sampling_strategy(self.sampling_strategy, y, self._sampling_type)
        return self._fit_resample(X, y, columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return tags

    def _fit_resample(self, X: Any, y: IntArray, columns: Columns | None) -> tuple[FloatArray, IntArray]:
        X = X.toarray() if issparse(X) else X
        self.sample_indices_ = np.arange(len(X))
        classes, sizes = np.unique(y, return_counts=True)
        if (sizes == 1).any():
            warnings.warn("A class with one training row was not oversampled.", FitNote, stacklevel=2)
        short = (sizes > 1) & (sizes < sizes.max())
        if not short.any():
            return X, y
        neighbours = min(self.k_neighbors, int(sizes[short].min()) - 1)
        if neighbours < self.k_neighbors:
            warnings.warn("SMOTE used fewer neighbours, as a class was too small.", FitNote, stacklevel=2)
        settings = {
            "sampling_strategy": dict.fromkeys(classes[short].tolist(), int(sizes.max())),
            "k_neighbors": neighbours,
            "random_state": self.random_state,
        }
        discrete = categorical_mask(columns, X.shape[1]) | _few_valued(X)
        if discrete.all():
            sampler = SMOTEN(**settings)
        else:
            sampler = SMOTENC(discrete.tolist(), **settings) if discrete.any() else SMOTE(**settings)
        rows, labels = sampler.fit_resample(X, y)
        self.sample_indices_ = np.concatenate([self.sample_indices_, np.full(len(rows) - len(X), -1)])
        return np.asarray(rows, dtype=X.dtype), labels


class SmoteEnn(Smote):
    """SMOTE, then the removal of each row whose three neighbours are not all of its class (Batista 2004).

    Args:
        k_neighbors, random_state: As for `Smote`.
    """

    def _fit_resample(self, X: Any, y: IntArray, columns: Columns | None) -> tuple[FloatArray, IntArray]:
        X, y = super()._fit_resample(X, y, columns)
        editor = EditedNearestNeighbours(sampling_strategy="all", n_neighbors=min(3, len(X) - 1))
        rows, labels = editor.fit_resample(X, y)
        if any(np.count_nonzero(labels == label) < 2 for label in np.unique(y)):
            warnings.warn("Editing would have emptied a class, so SMOTE ran alone.", FitNote, stacklevel=2)
            return X, y
        self.sample_indices_ = self.sample_indices_[editor.sample_indices_]
        return rows, labels


def _few_valued(X: FloatArray) -> BoolArray:
    distinct = 1 + np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
    return (distinct > 1) & (distinct <= min(_MOST_LEVELS, len(X) // 4))
