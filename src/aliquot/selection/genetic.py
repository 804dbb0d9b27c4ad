"""A small panel of features, found by genetic search."""

import warnings
from numbers import Integral, Real
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from aliquot.cohort.folds import Split, inner_splits
from aliquot.estimators.notes import FitNote
from aliquot.features.covariates import unexplained
from aliquot.features.scale import Standardiser
from aliquot.selection.base import MaskSelector
from aliquot.selection.screen import UnivariateScreen
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import suggestion

if TYPE_CHECKING:
    from aliquot.selection.evolution import Panel

FITNESSES = ("squared-error", "accuracy")
LARGEST_PANEL = 200  # a panel's fitness costs the cube of its size
_FOLDS = 3  # a third of the patients is held out, and the rest is cross-validated in thirds


class GeneticPanel(MaskSelector):
    """At most `max_features` columns that classify well together (Sun et al. 2022). Impute first.

    One search holds out a third of the patients and evolves panels on the rest, by the three-fold
    `fitness` of a ridge classifier. The held-out patients then pick among the generations' best panels.
    A single search fits much noise, so there are several, each with other patients held out, and the
    columns that most of them picked make the panel. `votes_` is each column's share of the searches.

    Args:
        max_features: The largest panel.
        searches: How many searches vote.
        population, generations: The panels in a generation, and the generations of a search.
        fitness: "squared-error" or "accuracy".
        shrinkage: The ridge penalty per row. Raising it favours columns that are strong on their own over
            those that help by cancelling others.
        random_state: Seeds the searches and their folds.
    """

    def __init__(
        self,
        max_features: int = 20,
        *,
        searches: int = 15,
        population: int = 60,
        generations: int = 30,
        fitness: str = "squared-error",
        shrinkage: float = 2.0,
        random_state: int = 0,
    ) -> None:
        self.max_features = max_features
        self.searches = searches
        self.population = population
        self.generations = generations
        self.fitness = fitness
        self.shrinkage = shrinkage
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        covariates: FloatArray | None = None,
    ) -> Self:
        self._check_settings()
        matrix, labels = self._training_data(X, y)
        patients = np.arange(len(labels)) if groups is None else np.asarray(groups)
        design = unexplained(Standardiser().fit_transform(matrix), covariates)
        ranking = UnivariateScreen(k=matrix.shape[1]).fit(design, labels).chosen_
        panels = self._searches(design, labels, patients) if len(ranking) > self.max_features else []
        self.votes_ = np.zeros(len(ranking))
        for panel in panels:
            self.votes_[list(panel)] += 1 / len(panels)
        if panels:
            # Ties go to the column that is stronger on its own.
            ranking = ranking[np.argsort(-self.votes_[ranking], kind="stable")][
                : np.count_nonzero(self.votes_)
            ]
        elif len(ranking) > self.max_features:
            note = "A screen chose the panel: no patient can be held out of so few, or after a sampler."
            warnings.warn(note, FitNote, stacklevel=2)
        self.support_ = np.isin(np.arange(matrix.shape[1]), ranking[: self.max_features])
        return self

    def _searches(self, design: FloatArray, labels: IntArray, patients: IntArray) -> list["Panel"]:
        """The panel of each search that the patients allow. Each partition serves three searches."""
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=self.searches).tolist()
        panels = []
        for start in range(0, self.searches, _FOLDS):
            hold_outs = inner_splits(labels, patients, _FOLDS, seeds[start])
            for split, seed in zip(hold_outs, seeds[start:], strict=False):
                folds = inner_splits(labels[split.train], patients[split.train], _FOLDS, seed)
                if len(folds) == _FOLDS:
                    panels.append(
                        self._search(design, labels, split, [split.train[f.test] for f in folds], seed)
                    )
        return panels

    def _search(
        self, design: FloatArray, labels: IntArray, split: Split, folds: list[IntArray], seed: int
    ) -> "Panel":
        # Imported here: a fitted panel is applied without numba and DEAP.
        from aliquot.selection.evolution import evolve
        from aliquot.selection.panel_fitness import PanelFitness

        alpha, by_accuracy = self.shrinkage * len(split.train), self.fitness == "accuracy"
        inner = PanelFitness(design, labels, folds, _FOLDS, alpha * (_FOLDS - 1) / _FOLDS, by_accuracy)
        held_out = PanelFitness(design, labels, [split.test, split.train], 1, alpha, by_accuracy)
        best = evolve(inner, design.shape[1], self.max_features, self.population, self.generations, seed)
        return max(reversed(best), key=lambda panel: (held_out(panel), -len(panel)))

    def _check_settings(self) -> None:
        if self.fitness not in FITNESSES:
            raise ValueError(
                f"There is no fitness {self.fitness!r}. {suggestion(str(self.fitness), FITNESSES)}"
            )
        check_scalar(self.max_features, "max_features", Integral, min_val=1, max_val=LARGEST_PANEL)
        check_scalar(self.shrinkage, "shrinkage", Real, min_val=1e-6)
        check_scalar(self.population, "population", Integral, min_val=2)
        for name in ("searches", "generations"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
