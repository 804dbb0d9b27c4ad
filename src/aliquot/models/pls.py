"""Partial least squares discriminant analysis."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from aliquot.cohort.folds import inner_splits
from aliquot.models.lda import discriminants, tuned
from aliquot.models.linear import LinearClassifier
from aliquot_scorer.arrays import FloatArray, IntArray

_TRIED = (1, 2, 3, 5, 7, 10, 15)
_UNTUNED = 5


class PlsDa(LinearClassifier):
    """PLS regression on class indicators, then linear discriminants of its components.

    Two classes are ranked exactly as by the regression; of more, none is masked by its neighbours.
    Inner patient folds choose how sure the probabilities are, and `n_components` unless it is given.
    Columns are centred and not scaled.

    Args:
        n_components: Latent variables. More fit the training rows more closely. None tunes it.
        random_state: Seeds the inner folds.
    """

    def __init__(self, n_components: int | None = None, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        if self.n_components is not None and self.n_components < 1:
            raise ValueError(f"n_components must be 1 or more, not {self.n_components}.")
        matrix, labels = self._training_data(X, y)
        splits = inner_splits(labels, groups, 4, self.random_state)
        sizes = (_TRIED if splits else (_UNTUNED,)) if self.n_components is None else (self.n_components,)
        self.n_components_, self.coef_, self.intercept_ = tuned(_fits, matrix, labels, sizes, splits)
        return self


def _fits(X: FloatArray, y: IntArray, sizes: Sequence[int]) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Weights (columns x classes) and offsets for each number of components; fewer are a part of more."""
    mean = X.mean(axis=0)
    rotation, components = components_of(X - mean, np.eye(y.max() + 1)[y], max(sizes))
    for size in sizes:
        weights, offsets = next(discriminants(components[:, :size], y, [0.0]))
        slopes = rotation[:, :size] @ weights
        yield slopes, offsets - mean @ slopes


def components_of(X: FloatArray, Y: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """The rotation of centred X, and its components, each of length 1; zeros once X has no more to give.

    The components are those of NIPALS, found by deflating only X'Y (Dayal and MacGregor's kernel form).
    """
    count = min(count, *X.shape)
    rotation, loadings = np.zeros((2, X.shape[1], count))
    components = np.zeros((len(X), count))
    covariance = X.T @ Y
    negligible = 1e-10 * np.linalg.norm(covariance)
    for number in range(count):
        directions, strengths, _ = np.linalg.svd(covariance, full_matrices=False)
        direction = directions[:, 0] - rotation @ (loadings.T @ directions[:, 0])
        component = X @ direction
        if strengths[0] <= negligible or not (length := np.linalg.norm(component)):
            break
        rotation[:, number], components[:, number] = direction / length, component / length
        loadings[:, number] = X.T @ components[:, number]
        covariance -= np.outer(loadings[:, number], components[:, number] @ Y)
    return rotation, components
