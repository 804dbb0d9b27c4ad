"""Keep the part of the spectrum that a model leans on most."""

import warnings
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from aliquot.cohort.folds import Split, inner_splits
from aliquot.estimators.notes import FitNote
from aliquot.kinds.spectra.steps.band_permutation import (
    BAND_WIDTH,
    bands_along,
    draw_donors,
    swapped_in_forest,
)
from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.selection.base import MaskSelector
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns


class SpectralRange(MaskSelector):
    """The `share` of the bands with the most permutation importance, as one interval unless told otherwise.

    A band's importance is how far its permutation lowers a forest's probability of the true class, for
    patients whom that forest has not seen. Columns without an axis are a band each.

    Args:
        share: Of the bands, how many to keep.
        contiguous: Whether they must form one interval.
        n_estimators: The trees of each inner fold's forest.
        random_state: Seeds the inner folds, the forests and the permutations.
    """

    def __init__(
        self, share: float = 0.25, contiguous: bool = True, n_estimators: int = 100, random_state: int = 0
    ) -> None:
        self.share = share
        self.contiguous = contiguous
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, columns: Columns | None = None
    ) -> Self:
        if not 0 < self.share <= 1:
            raise ValueError(f"share must lie above 0 and at most at 1, not {self.share}.")
        matrix, labels = self._training_data(X, y)
        axis = None if columns is None else columns.axis
        band_of = np.arange(matrix.shape[1]) if axis is None else bands_along(axis, BAND_WIDTH)
        if not (splits := inner_splits(labels, groups, 4, self.random_state)):
            warnings.warn(
                "No patients could be held out to choose a range, so all of it is kept.", FitNote, 2
            )
            self.support_ = np.ones(matrix.shape[1], dtype=bool)
            return self
        self.importances_ = self._importances(matrix, labels, band_of, splits)
        count = max(1, round(self.share * len(self.importances_)))
        if self.contiguous:
            chosen = sliding_window_view(self.importances_, count).sum(axis=1).argmax() + np.arange(count)
        else:
            chosen = np.argsort(-self.importances_, kind="stable")[:count]
        self.support_ = np.isin(band_of, chosen)
        return self

    def _importances(self, X: FloatArray, y: IntArray, band_of: IntArray, splits: list[Split]) -> FloatArray:
        random, losses = np.random.default_rng(self.random_state), []
        for train, test in splits:
            forest = FastForestClassifier(self.n_estimators, random_state=self.random_state)
            forest.fit(X[train], y[train])
            donors = draw_donors(len(test), random)
            after = swapped_in_forest(forest.trees_, X[test], band_of, band_of.max() + 1, donors)
            losses.append(
                (forest.predict_proba(X[test]) - after.mean(axis=1))[:, np.arange(len(test)), y[test]]
            )
        return np.hstack(losses).mean(axis=1)
