"""Ridge logistic regression that finds its own penalty."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.utils import compute_sample_weight

from aliquot.cohort.folds import Split, inner_splits
from aliquot.models.linear import LinearClassifier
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
        model = LogisticRegression(C=self.C_, class_weight=self.class_weight, max_iter=1000).fit(
            design, labels
        )
        self.coef_ = model.coef_
        if is_wide:
            self.coef_ = (model.coef_[:, : len(lengths)] / lengths) @ vectors.T @ centred
        self.intercept_ = model.intercept_ - self.coef_ @ mean
        return self

    def _best_c(self, design: FloatArray, labels: IntArray, splits: list[Split]) -> float:
        variance = design.var(axis=0).sum()
        if not splits or not variance:
            return 1.0
        folds = _InnerFolds(design, labels, splits, self.class_weight)
        best_c, least_loss = 1.0, np.inf
        for c in _STRENGTHS / variance:
            if (loss := folds.held_out_loss(c)) >= least_loss:
                break  # past the minimum, and weaker penalties are the slow ones
            best_c, least_loss = float(c), loss
        return best_c


class _InnerFolds:
    """scikit-learn's objective in all folds, as one problem. A small fit's cost is the number of calls."""

    def __init__(
        self, design: FloatArray, labels: IntArray, splits: list[Split], class_weight: str | None
    ) -> None:
        self._design = np.ones((len(design), design.shape[1] + 1), order="F")
        self._design[:, :-1] = design
        self._is_class = np.unique(labels)[:, None, None] == labels  # classes x 1 x rows
        self._shares, self._is_test = np.zeros((2, len(splits), len(labels)))
        for fold, (train, test) in enumerate(splits):
            self._shares[fold, train] = compute_sample_weight(class_weight, labels[train])
            self._is_test[fold, test] = 1
        totals = self._shares.sum(axis=1, keepdims=True)
        self._shares /= totals
        self._ridge = np.append(np.ones(design.shape[1]), 0) / totals  # the intercept is free
        self._first = int(len(self._is_class) == 2)  # of two classes, only the second has weights
        self._weights = np.zeros((len(self._is_class) - self._first, *self._ridge.shape))

    def held_out_loss(self, c: float) -> float:
        """Each fit starts from the last one."""
        limits = {"maxiter": 1000, "gtol": 1e-4, "ftol": 1e-14}
        fit = minimize(self._objective, self._weights.ravel(), (c,), "L-BFGS-B", True, options=limits)
        self._weights = fit.x.reshape(self._weights.shape)
        own = (self._log_probabilities(self._weights) * self._is_class).sum(axis=0)
        return -np.vdot(np.log(np.exp(own) + 1e-12), self._is_test)

    def _objective(self, flat: FloatArray, c: float) -> tuple[float, FloatArray]:
        weights = flat.reshape(self._weights.shape)
        logs, pull = self._log_probabilities(weights), weights * self._ridge / c
        errors = ((np.exp(logs) - self._is_class) * self._shares)[self._first :]
        loss = np.vdot(weights, pull) / 2 - np.vdot((logs * self._is_class).sum(axis=0), self._shares)
        return loss, (errors.reshape(-1, len(self._design)) @ self._design).ravel() + pull.ravel()

    def _log_probabilities(self, weights: FloatArray) -> FloatArray:
        """Classes x folds x rows."""
        logits = np.zeros((len(self._is_class), *self._shares.shape))
        products = self._design @ weights.reshape(-1, weights.shape[2]).T
        logits[self._first :] = products.T.reshape(-1, *self._shares.shape)
        logits -= logits.max(axis=0)
        return logits - np.log(np.exp(logits).sum(axis=0))
