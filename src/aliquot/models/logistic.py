"""Ridge logistic regression that finds its own penalty."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from aliquot.cohort.folds import Split, inner_splits
from aliquot.models.linear import LinearClassifier, probabilities
from aliquot_scorer.arrays import FloatArray, IntArray

_STRENGTHS = np.logspace(-1.5, 3, 10)  # C, times the rows' total variance


class Logistic(LinearClassifier):
    """Ridge logistic regression. It tunes `C` by the least log loss on inner patient folds.

    Args:
        C: The inverse of the ridge penalty. None tunes it, or takes 1 where no folds can be made.
        class_weight: "balanced" weighs each class by the inverse of its size.
        random_state: Seeds the inner folds.
    """

    def __init__(
        self, C: float | None = None, class_weight: str | None = None, random_state: int = 0
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        matrix, labels = self._training_data(X, y)
        mean = matrix.mean(axis=0)
        design = centred = matrix - mean
        if is_wide := matrix.shape[1] > len(matrix):
            # The solution lies in the span of the rows, so a rotation into it loses nothing.
            variances, vectors = eigh(centred @ centred.T)
            kept = variances > max(variances[-1], 0) * 1e-12
            lengths, vectors = np.sqrt(variances[kept]), vectors[:, kept]
            design = vectors * lengths if kept.any() else np.zeros((len(matrix), 1))
        self.C_ = self.C or self._best_c(design, labels, inner_splits(labels, groups, 4, self.random_state))
        model = self._solver().set_params(C=self.C_).fit(design, labels)
        self.coef_ = model.coef_
        if is_wide:
            self.coef_ = (model.coef_[:, : len(lengths)] / lengths) @ vectors.T @ centred
        self.intercept_ = model.intercept_ - self.coef_ @ mean
        return self

    def _best_c(self, design: FloatArray, labels: IntArray, splits: list[Split]) -> float:
        variance = design.var(axis=0).sum()
        if not splits or not variance:
            return 1.0
        solvers = [self._solver() for _ in splits]
        best_c, least_loss = 1.0, np.inf
        for c in _STRENGTHS / variance:
            loss = 0.0
            for solver, (train, test) in zip(solvers, splits, strict=True):
                solver.C = c  # on a small cohort, scikit-learn's checks cost more than its fit
                with config_context(assume_finite=True, skip_parameter_validation=least_loss < np.inf):
                    solver.fit(design[train], labels[train])
                predicted = probabilities(design[test] @ solver.coef_.T + solver.intercept_)
                loss -= np.log(predicted[np.arange(len(test)), labels[test]] + 1e-12).sum()
            if loss >= least_loss:
                break  # past the minimum, and weaker penalties are the slow ones
            best_c, least_loss = float(c), loss
        return best_c

    def _solver(self) -> LogisticRegression:
        return LogisticRegression(class_weight=self.class_weight, warm_start=True, max_iter=1000)
