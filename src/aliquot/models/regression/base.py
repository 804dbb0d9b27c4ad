"""What is left for a model to write once its outcome is named: `_learn`, and how it scores a row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from aliquot.models.base import Classifier, Model
from aliquot.models.forest.trees import Trees
from aliquot.models.regression.links import Link
from aliquot.models.regression.outcomes import Grades, Numbers, Times
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


def patients_of(matrix: FloatArray, groups: ArrayLike | None) -> IntArray:
    """Without `groups`, each row is a patient."""
    return np.arange(len(matrix)) if groups is None else np.asarray(groups)


def each_synthetic_apart(groups: IntArray) -> IntArray:
    """A sampler's new rows all have the group -1. As one patient, they would weigh next to nothing."""
    patients = np.unique(groups, return_inverse=True)[1]
    return np.where(groups == -1, len(groups) + np.arange(len(groups)), patients)


class Regression(Model):
    """A model joins one way to learn scores with one of the three outcomes below."""

    link_: Link

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        matrix, outcome = self._outcome(X, y)
        self._learn(matrix, outcome, patients_of(matrix, groups))
        return self

    def to_onnx(self, graph: "Graph", x: str) -> str:
        return self.link_.to_onnx(graph, self._scores_to_onnx(graph, x))

    def _outcome(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, Any]:
        raise NotImplementedError

    def _learn(self, X: FloatArray, outcome: Any, groups: IntArray) -> None:
        raise NotImplementedError

    def _scores(self, X: FloatArray) -> FloatArray:
        raise NotImplementedError

    def _scores_to_onnx(self, graph: "Graph", x: str) -> str:
        raise NotImplementedError


class TreeRegression(Regression):
    trees_: Trees

    def _scores(self, X: FloatArray) -> FloatArray:
        return self.trees_.raw(X)

    def _scores_to_onnx(self, graph: "Graph", x: str) -> str:
        return self.trees_.raw_to_onnx(graph, x)


class OfNumbers(RegressorMixin, Regression):
    def predict(self, X: ArrayLike) -> FloatArray:
        return self._scores(self._scoring_data(X))[:, 0]

    def _outcome(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, Numbers]:
        matrix, values = validate_data(self, X, y, y_numeric=True, **self._matrix_rules())
        return matrix, Numbers(values.astype(np.float64))


class OfGrades(Regression, Classifier):
    """The grades are in the order in which their labels sort."""

    def _outcome(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, Grades]:
        matrix, grades = self._training_data(X, y)
        return matrix, Grades(grades)

    def _proba(self, X: FloatArray) -> FloatArray:
        return self.link_(self._scores(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on classes that have no order
        return tags


class OfTimes(Regression):
    """`y` has two columns: the time, and 1 for an event or 0 where follow-up ended without one."""

    horizons: Sequence[float]

    def predict(self, X: ArrayLike) -> FloatArray:
        """The risk of the event by each horizon, as rows x horizons."""
        scores = self._scores(self._scoring_data(X))
        return self.link_(scores)

    def _outcome(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, Times]:
        matrix, given = validate_data(self, X, y, multi_output=True, y_numeric=True, **self._matrix_rules())
        if given.shape[1:] != (2,) or not np.isin(given[:, 1], (0, 1)).all() or given[:, 0].min() < 0:
            raise ValueError("y needs two columns: a time of 0 or more, and an event of 0 or 1.")
        if not given[:, 1].any():
            raise ValueError("The training rows hold no event.")
        horizons = np.asarray(self.horizons, dtype=np.float64)
        if horizons.ndim != 1 or not len(horizons) or not (horizons >= 0).all():
            raise ValueError(f"horizons must list one time or more, none negative, not {self.horizons!r}.")
        return matrix, Times(given[:, 0].astype(np.float64), given[:, 1].astype(np.int64), horizons)
