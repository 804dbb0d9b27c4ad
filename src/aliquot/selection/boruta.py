"""Boruta (Kursa and Rudnicki, 2010) on the compiled forest, intersected over seeds."""

import warnings
from functools import cache
from math import isqrt
from numbers import Integral, Real
from typing import Self

import numpy as np
from boruta import BorutaPy
from numpy.typing import ArrayLike
from scipy.stats import binom
from sklearn.utils import check_scalar

from aliquot.estimators.notes import FitNote
from aliquot.models.forest.classifier import FastForestClassifier, draw_seed
from aliquot.models.forest.growth import Race, Ranked
from aliquot.selection.base import MaskSelector
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

CONFIRMED, TENTATIVE, REJECTED = 1, 0, -1  # BorutaPy's codes
FEWEST_SHADOWS = 5  # BorutaPy doubles the shadows until there are this many
FIRST_LOOK = 30  # iterations, which decide most features and show which are doubtful

NONE_CONFIRMED = "Boruta confirmed no feature, so those that a forest found most important were kept."
NONE_SHARED = "No feature was confirmed by every Boruta seed, so those that lasted longest were kept."


class BorutaSelector(MaskSelector):
    """Keeps the features that beat their shuffled copies in each of `seeds` runs of BorutaPy.

    A decision is final, so a run stops once it has decided the features that no other run has dropped.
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
        ranked, seed = Ranked.of(matrix), draw_seed(self.random_state)
        seeds = np.random.default_rng(seed).integers(2**62, size=self.seeds).tolist()
        runs = [_Run(self, ranked, labels, each) for each in seeds]
        first = runs[0].advance(np.ones(matrix.shape[1], dtype=bool))
        self.support_ = self.confirmed_ = _confirmed_by_all(runs[1:], first)
        if not self.confirmed_.any():
            self.support_ = (
                _longest_lasting(runs[1:], first)
                if first.any()
                else self._most_important(matrix, labels, seed)
            )
            warnings.warn(NONE_SHARED if first.any() else NONE_CONFIRMED, FitNote, stacklevel=2)
        self.n_iter_ = max(run.iterations for run in runs)
        return self

    def _most_important(self, X: FloatArray, y: IntArray, seed: int) -> BoolArray:
        forest = FastForestClassifier(500, max_depth=self.max_depth, random_state=seed).fit(X, y)
        best = np.argsort(-forest.feature_importances_, kind="stable")[: isqrt(X.shape[1])]
        return np.isin(np.arange(X.shape[1]), best)


class _Run(BorutaPy):
    """One seed, which can be paused. BorutaPy sizes each forest and makes each decision.

    It does so in two private methods, so the tests hold this class to the unchanged BorutaPy.
    """

    def __init__(self, selector: BorutaSelector, ranked: Ranked, labels: IntArray, seed: int) -> None:
        super().__init__(selector, alpha=selector.alpha)
        self.ranked, self.labels, self.seed = ranked, labels, seed
        self.decisions, self.hits = np.zeros((2, len(ranked.rank)), dtype=np.int64)
        self.iterations, self.limits = (
            0,
            _decisive_hits(selector.max_iter - 1, selector.alpha),
        )  # it makes one fewer

    def advance(self, wanted: BoolArray, pause: int | None = None) -> BoolArray:
        """Go on until the wanted features are decided. Returns those that it has confirmed, or still may."""
        while True:
            spare = (
                self.hits + len(self.limits) - self.iterations - self.limits[-1, 1]
            )  # misses it can afford
            is_open = wanted & (self.decisions == TENTATIVE) & (spare >= 0)
            if not (is_open.any() and len(limits := self.limits[self.iterations : pause])):
                return wanted & (
                    (self.decisions == CONFIRMED) | is_open & (self.iterations < len(self.limits))
                )
            self._iterate(limits[: spare[is_open].max() + 1])

    def lowest_hit_rate(self, wanted: BoolArray) -> float:
        """Among the wanted features that it has yet to decide."""
        return (self.hits[wanted & (self.decisions == TENTATIVE)] / self.iterations).min(initial=np.inf)

    def _iterate(self, limits: IntArray) -> None:
        """A shuffled column's ranks are the shuffled ranks, so no iteration sorts."""
        shadows = columns = np.flatnonzero(self.decisions != REJECTED)
        while len(shadows) < FEWEST_SHADOWS:
            shadows = np.tile(shadows, 2)
        both, trees = np.concatenate([columns, shadows]), _forest_size(len(columns), self.estimator.max_depth)
        race = Race(self.hits[columns], self.decisions[columns] == TENTATIVE, limits, np.empty(len(both)))
        ranked = Ranked._make(array[both] for array in self.ranked)
        made = race.run(ranked, self.labels, trees, self.seed + self.iterations, self.estimator.max_depth)
        self.hits[columns], self.iterations = race.hits, self.iterations + made
        (few, many), hits = limits[made - 1], race.hits[race.is_open]
        if hits.min() <= few or hits.max() >= many:
            self.decisions = self._do_tests(self.decisions, self.hits, self.iterations)


def _confirmed_by_all(runs: list[_Run], kept: BoolArray) -> BoolArray:
    """The order of the work cannot change the result, so the run likeliest to drop a feature goes first.

    The others are then spared the hundreds of iterations that it takes to decide a doubtful one.
    """
    for run in runs:
        kept = run.advance(kept, pause=FIRST_LOOK)
    waiting = list(runs)
    while waiting and kept.any():
        likeliest = np.argmin([run.lowest_hit_rate(kept) for run in waiting])
        kept = waiting.pop(likeliest).advance(kept)
    return kept


def _longest_lasting(runs: list[_Run], kept: BoolArray) -> BoolArray:
    for run in runs:
        if not (fewer := run.advance(kept)).any():
            break
        kept = fewer
    return kept


@cache
def _forest_size(columns: int, max_depth: int | None) -> int:
    return max(1, BorutaPy(FastForestClassifier(max_depth=max_depth))._get_tree_num(columns))


@cache
def _decisive_hits(iterations: int, alpha: float) -> IntArray:
    """After each iteration, the most and the fewest hits that pass the Bonferroni test of a decision."""
    made = np.arange(1, iterations + 1)
    few = binom.ppf(alpha / made, made, 0.5)
    few -= binom.cdf(few, made, 0.5) > alpha / made
    return np.column_stack([few, made - few]).astype(np.int64)
