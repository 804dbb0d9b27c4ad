"""Linear discriminant analysis for more columns than rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from aliquot.cohort.folds import Split, inner_splits
from aliquot.models.linear import LinearClassifier
from aliquot_scorer.arrays import FloatArray, IntArray

_SHRINKAGES = (0.01, 0.1, 1.0, 10.0, 100.0)

Option = TypeVar("Option")


class ShrinkageLda(LinearClassifier):
    """LDA with `shrinkage` times the mean non-zero eigenvalue added to the covariance's diagonal.

    Inner patient folds choose the shrinkage, unless it is given, and a temperature: LDA's own
    probabilities are far too sure of themselves on wide data to be averaged with other models'.

    Args:
        shrinkage: Raising it treats the columns as more independent. None tunes it.
        random_state: Seeds the inner folds.
    """

    def __init__(self, shrinkage: float | None = None, random_state: int = 0) -> None:
        self.shrinkage = shrinkage
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        matrix, labels = self._training_data(X, y)
        splits = inner_splits(labels, groups, 4, self.random_state)
        options = (_SHRINKAGES if splits else (1.0,)) if self.shrinkage is None else (self.shrinkage,)
        self.shrinkage_, self.coef_, self.intercept_ = tuned(discriminants, matrix, labels, options, splits)
        return self


def tuned(
    fits: Callable[[FloatArray, IntArray, Sequence[Option]], Iterator[tuple[FloatArray, FloatArray]]],
    X: FloatArray,
    y: IntArray,
    options: Sequence[Option],
    splits: list[Split],
) -> tuple[Option, FloatArray, FloatArray]:
    """The option with the least held-out loss, and its tempered `coef_` and `intercept_` on all rows.

    `fits` gives discriminants for each option. Without splits, the first option is taken untempered.
    """
    log_priors = np.log(np.bincount(y) / len(y))
    best, sharpness = 0, 1.0
    if splits:
        by_split = [
            [X[test] @ weights + offsets for weights, offsets in fits(X[train], y[train], options)]
            for train, test in splits
        ]
        tested = y[np.concatenate([split.test for split in splits])]
        losses = [_tempered(scores, tested, log_priors) for scores in np.concatenate(by_split, axis=1)]
        best = int(np.argmin([loss for loss, _ in losses]))
        sharpness = losses[best][1]
    weights, offsets = next(fits(X, y, [options[best]]))
    coef, intercept = sharpness * weights.T, sharpness * offsets + log_priors
    if len(log_priors) == 2:
        coef, intercept = np.diff(coef, axis=0), np.diff(intercept)
    return options[best], coef, intercept


def discriminants(
    X: FloatArray, y: IntArray, shrinkages: Sequence[float]
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Weights (columns x classes) and offsets, without priors, for each shrinkage."""
    means = np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])
    centre = means.mean(axis=0)
    residuals = X - means[y]
    residuals /= np.sqrt(len(X))
    contrasts = (means - centre).T
    is_wide = X.shape[1] > len(X)
    gram = residuals @ residuals.T if is_wide else residuals.T @ residuals
    for shrinkage in shrinkages:
        ridge = max(shrinkage, 1e-8) * (np.trace(gram) / len(gram) or 1.0)
        factor = cho_factor(gram + ridge * np.eye(len(gram)), overwrite_a=True, check_finite=False)
        if is_wide:  # Woodbury's identity inverts rows x rows in place of columns x columns
            weights = (contrasts - residuals.T @ cho_solve(factor, residuals @ contrasts)) / ridge
        else:
            weights = cho_solve(factor, contrasts)
        yield weights, -centre @ weights - 0.5 * (contrasts * weights).sum(axis=0)


def _tempered(scores: FloatArray, y: IntArray, log_priors: FloatArray) -> tuple[float, float]:
    """The least log loss of the scaled scores, and the scale that gives it."""
    classes = len(log_priors)
    # Laplace's smoothing keeps the scale finite when the classes are separable.
    targets = (np.eye(classes)[y] * len(y) + 1) / (len(y) + classes)
    unit = 1 / (scores.std() or 1.0)

    def loss(log_scale: float) -> float:
        return -(targets * log_softmax(np.exp(log_scale) * unit * scores + log_priors, axis=1)).sum()

    best = minimize_scalar(loss, bounds=(-4, 4), method="bounded", options={"xatol": 0.01})
    return best.fun, np.exp(best.x) * unit
