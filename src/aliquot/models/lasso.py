"""Logistic regression that leaves most columns out."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

from aliquot.features.covariates import penalty_divisors
from aliquot.features.scale import Standardiser
from aliquot.models.linear import LinearClassifier
from aliquot.targets.classes.output import scored_classes
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.base import Columns

_INTERCEPT_SCALE = 100  # liblinear penalises the intercept too; so scaled, hardly


class Lasso(LinearClassifier):
    """The lasso (Tibshirani 1996) on standardised columns, for each class against the rest.

    The penalty is `strength` times the one that would keep out the strongest of so many columns of noise.
    That needs no inner folds, whose choice of a penalty is itself mostly noise on a small cohort.

    Args:
        strength: Raising it leaves more columns out.
        random_state: Seeds the solver's order of columns.
    """

    def __init__(self, strength: float = 0.25, random_state: int = 0) -> None:
        self.strength = strength
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, columns: Columns | None = None) -> Self:
        X, y = self._training_data(X, y)
        if not self.strength > 0:
            raise ValueError(f"strength must be above 0, not {self.strength}.")
        scaler = Standardiser().fit(X)  # or an indicator of a rare level could never pay its penalty
        lightness = penalty_divisors(columns, X.shape[1])
        design = scaler.transform(X) * lightness
        fits = [self._against_rest(design, y == label) for label in scored_classes(len(self.classes_))]
        self.coef_ = np.vstack([fit.coef_ for fit in fits]) * lightness / scaler.scale_
        self.intercept_ = np.concatenate([fit.intercept_ for fit in fits]) - self.coef_ @ scaler.mean_
        return self

    def _against_rest(self, design: FloatArray, is_member: BoolArray) -> LogisticRegression:
        rows, width = design.shape
        penalty = self.strength * is_member.std() * np.sqrt(2 * rows * np.log(width + 1))
        return LogisticRegression(
            C=1 / penalty,
            l1_ratio=1,
            solver="liblinear",
            intercept_scaling=_INTERCEPT_SCALE,
            random_state=self.random_state,
        ).fit(design, is_member)
