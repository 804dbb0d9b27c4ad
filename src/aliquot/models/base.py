"""What every model shares: checking input once, so that a subclass holds only its algorithm."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from aliquot.estimators.checks import are_plain_classes, is_plain_matrix
from aliquot_scorer.arrays import FloatArray, IntArray


class Model(BaseEstimator):
    """Gaps are let through if the `allow_nan` tag is set."""

    def _scoring_data(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        return validate_data(
            self, X, reset=False, skip_check_array=is_plain_matrix(X), **self._matrix_rules()
        )

    def _matrix_rules(self) -> dict[str, Any]:
        allows_gaps = get_tags(self).input_tags.allow_nan
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if allows_gaps else True}


class Classifier(ClassifierMixin, Model):
    """Subclasses write `_fit` and `_proba`. One that takes more, such as `groups`, writes `fit`
    instead and begins with `_training_data`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._fit(*self._training_data(X, y))
        return self

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        return self._proba(self._scoring_data(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _fit(self, X: FloatArray, y: IntArray) -> None:
        raise NotImplementedError

    def _proba(self, X: FloatArray) -> FloatArray:
        raise NotImplementedError

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, IntArray]:
        """The checked matrix, and the labels as positions in `classes_`."""
        is_plain = are_plain_classes(X, y)
        matrix, labels = validate_data(self, X, y, skip_check_array=is_plain, **self._matrix_rules())
        if labels.dtype.kind != "i":  # whole numbers always pass, and the check costs as much as a small fit
            check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The training rows hold only one class.")
        return matrix, codes
