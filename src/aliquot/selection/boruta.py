"""Boruta (Kursa and Rudnicki, 2010) on the compiled forest, intersected over seeds."""

import warnings
from contextlib import suppress
from functools import cache
from math import isqrt
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from boruta import BorutaPy
from numpy.typing import ArrayLike
from scipy.stats import binom
from sklearn.utils import check_scalar

from aliquot.estimators.notes import FitNote
from aliquot.models.forest.classifier import FastForestClassifier, draw_seed
from aliquot.models.forest.growth import Ranked, grow, inverted
from aliquot.selection.base import MaskSelector
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

CONFIRMED, TENTATIVE, REJECTED = 1, 0, -1  # BorutaPy's codes
FEWEST_SHADOWS = 5  # BorutaPy doubles the shadows until there are this many

NONE_CONFIRMED = "Boruta confirmed no feature, so those that a forest found most important were kept."
NONE_SHARED = "No feature was confirmed by every Boruta seed, so those that lasted longest were kept."


class BorutaSelector(MaskSelector):
    """Keeps the features that beat their shuffled copies in each of `seeds` runs of BorutaPy.

    A decision is final, so a run stops once it has decided the features that all earlier runs confirmed.
    The selection is never empty: `confirmed_` is Boruta's own verdict, and where that is empty a note says
    what was kept instead. `n_iter_` is the number of iterations of the longest run.

    Args:
        seeds: Runs that must all confirm a feature. More keep fewer.
        max_iter: The most iterations of a run. A feature still undecided then is not kept.
        max_depth: Of the forest's trees.
        alpha: The level of the tests, before correction.
        random_state: Seeds the forests and the shuffles.
    """

    def __init__(
        self,
        seeds: int = 1,
        max_iter: int = 500,
        max_depth: int | None = 5,
        alpha: float = 0.05,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.seeds = seeds
        self.max_iter = max_iter
        self.max_depth = max_depth
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.seeds, "seeds", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=2)
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="neither")
        if self.max_depth is not None:
            check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        matrix, labels = self._training_data(X, y)
        forest = _ShadowedForest(Ranked.of(matrix), labels, self.max_depth)
        seed = draw_seed(self.random_state)
        self.confirmed_, self.n_iter_ = np.ones(matrix.shape[1], dtype=bool), 0
        for number in range(self.seeds):
            run = _Run(forest, self.confirmed_, np.random.PCG64([seed, number]), self.max_iter, self.alpha)
            with suppress(_Decided):
                run.fit(matrix, labels)
            self.confirmed_ = self.confirmed_ & (run.decisions == CONFIRMED)
            self.n_iter_ = max(self.n_iter_, run.iterations)
            if self.confirmed_.any():
                self.support_ = self.confirmed_
                continue
            if number == 0:
                self.support_ = self._most_important(matrix, labels, seed)
            warnings.warn(NONE_SHARED if number else NONE_CONFIRMED, FitNote, stacklevel=2)
            break
        return self

    def _most_important(self, X: FloatArray, y: IntArray, seed: int) -> BoolArray:
        forest = FastForestClassifier(500, max_depth=self.max_depth, random_state=seed).fit(X, y)
        best = np.argsort(-forest.feature_importances_, kind="stable")[: isqrt(X.shape[1])]
        return np.isin(np.arange(X.shape[1]), best)


class _ShadowedForest:
    """BorutaPy's estimator. A shuffled column's ranks are the shuffled ranks, so no iteration sorts."""

    def __init__(self, ranked: Ranked, labels: IntArray, max_depth: int | None) -> None:
        self.ranked, self.labels = ranked, labels
        self.params: dict[str, Any] = {"max_depth": max_depth}

    def get_params(self) -> dict[str, Any]:
        return self.params

    def set_params(self, **params: Any) -> None:
        self.params |= params

    def importances(self, columns: IntArray, shuffler: np.random.Generator) -> FloatArray:
        """Of the columns, then of their shadows."""
        shadows = columns
        while len(shadows) < FEWEST_SHADOWS:
            shadows = np.tile(shadows, 2)
        both = np.concatenate([columns, shadows])
        rank = self.ranked.rank[both]
        shuffler.permuted(rank[len(columns) :], axis=1, out=rank[len(columns) :])
        nodes = grow(
            Ranked(inverted(rank), rank, self.ranked.values[both]),
            self.labels,
            trees=max(1, self.params["n_estimators"]),
            seed=draw_seed(self.params["random_state"]),
            max_depth=self.params["max_depth"],
            max_features=isqrt(len(both)),
        )
        return nodes.importances(len(both))


class _Decided(Exception):
    """Ends a run before BorutaPy ranks the rejected features, which is slow and not needed."""


class _Run(BorutaPy):
    """One seed. It overrides two private methods, so the tests hold it to the unchanged BorutaPy."""

    def __init__(
        self, forest: _ShadowedForest, wanted: BoolArray, bits: np.random.PCG64, max_iter: int, alpha: float
    ) -> None:
        state = np.random.RandomState(bits)
        super().__init__(forest, n_estimators="auto", alpha=alpha, max_iter=max_iter, random_state=state)
        self.wanted = wanted
        self.shuffler = np.random.Generator(bits)  # shuffles all columns in one call, with the same draws

    def _add_shadows_get_imps(self, X: FloatArray, y: IntArray, dec_reg: IntArray) -> tuple[FloatArray, ...]:
        columns = np.flatnonzero(dec_reg != REJECTED)
        importances = self.estimator.importances(columns, self.shuffler)
        real = np.full(len(dec_reg), np.nan)
        real[columns] = importances[: len(columns)]
        return real, importances[len(columns) :]

    def _do_tests(self, dec_reg: IntArray, hit_reg: IntArray, _iter: int) -> IntArray:
        if _decisive(_iter, self.alpha)[hit_reg[dec_reg == TENTATIVE]].any():
            dec_reg = super()._do_tests(dec_reg, hit_reg, _iter)
        # Read here and not from `support_`, which marks every feature when none is rejected.
        self.decisions, self.iterations = dec_reg, _iter
        if (dec_reg[self.wanted] != TENTATIVE).all() or _iter + 1 == self.max_iter:
            raise _Decided
        return dec_reg


@cache
def _decisive(iterations: int, alpha: float) -> BoolArray:
    """For each number of hits, whether it passes the Bonferroni test that every decision must pass."""
    hits = np.arange(iterations + 1)
    tail = np.minimum(binom.sf(hits - 1, iterations, 0.5), binom.cdf(hits, iterations, 0.5))
    return tail <= alpha / iterations
