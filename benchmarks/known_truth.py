"""Simulated cohorts that are searched as a study would, and whose winner can be tried on new patients.

Patients have replicates of 50 correlated normal features, whose means differ between the classes.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import ndtr, ndtri, softmax
from scipy.stats import qmc

from aliquot.cohort.folds import patient_folds
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.targets.classes.target import Classes
from tests.cohorts import cohort_of, study_at

LEAST_COVERAGE = 0.93
FEATURES, FOLDS, REPEATS = 50, 5, 3
SCREENS, SHRINKAGES = (2, 5, 10, 25, 50), (0.05, 0.3, 0.7, 1.0)  # the last is naive Bayes
CANDIDATES = len(SCREENS) * len(SHRINKAGES)
COVARIANCE = 0.4 ** np.abs(np.subtract.outer(np.arange(FEATURES), np.arange(FEATURES)))
ROOT = np.linalg.cholesky(COVARIANCE).T


@dataclass(frozen=True)
class Design:
    means: np.ndarray  # classes x features
    patients: int
    replicates: int = 5  # at most
    share: float = 0.5  # of cases, among two classes

    def draw(self, rng):
        """A cohort's matrix, labels and patients."""
        classes = len(self.means)
        groups = np.repeat(np.arange(self.patients), rng.integers(1, self.replicates + 1, self.patients))
        labels = (groups < self.share * self.patients).astype(np.int64) if classes == 2 else groups % classes
        noise = rng.normal(size=(self.patients, FEATURES))[groups] + rng.normal(size=(len(groups), FEATURES))
        return noise @ ROOT / np.sqrt(2) + self.means[labels], labels, groups

    def new_patients(self, count):
        """One sample each, in equal classes. They share their noise, so no signal means an AUC of 0.5."""
        patients, labels = np.divmod(np.arange(count), len(self.means))
        return _noise(count)[patients] + self.means[labels], labels


@cache
def _noise(count):
    """Sobol's points fill the space evenly, so the truth is known better than from as many random ones."""
    return ndtri(qmc.Sobol(FEATURES, rng=0).random_base2((count - 1).bit_length())) @ ROOT


def class_means(classes, distance, informative=5):
    """Two classes lie `distance` apart on the informative features, and more about as far, on ten."""
    means = np.zeros((classes, FEATURES))
    if classes == 2:
        means[1, :: FEATURES // informative] = distance / np.sqrt(informative)
    else:
        means[:, :: FEATURES // 10] = np.random.default_rng(classes).normal(
            0, distance / np.sqrt(20), (classes, 10)
        )
    return means


@dataclass(frozen=True)
class Trial:
    choice: ModelChoice
    shipped: Callable[[np.ndarray], np.ndarray]  # raw scores by the winner, refitted on the whole cohort


@dataclass(frozen=True)
class LinearTrial:
    design: Design
    choice: ModelChoice  # the twenty candidates, and last the mean of their log-odds, which is not eligible
    weights: np.ndarray  # candidates x features x classes, refitted on the whole cohort
    offsets: np.ndarray

    def shipped(self, matrix):
        return softmax(matrix @ self.weights[self.choice.winner] + self.offsets[self.choice.winner], axis=1)

    @property
    def auc(self):
        """Of two classes, the winner's true AUC has a closed form."""
        weights = self.weights[self.choice.winner] @ [-1, 1]
        return ndtr(weights @ self.design.means[1] / np.sqrt(2 * weights @ COVARIANCE @ weights))

    def with_average(self, lead):
        scores = replace(self.choice.scores, eligible=np.ones(CANDIDATES + 1, bool), preferred=CANDIDATES)
        return replace(self, choice=replace(self.choice, scores=scores, lead=lead))


def linear_trial(design, seed, draws=None):
    """Twenty screened linear discriminants, in three repeats of the product's folds."""
    rng = np.random.default_rng(seed)
    matrix, labels, groups = design.draw(rng)
    folds = patient_folds(labels, groups, FOLDS, REPEATS, rng.integers(2**31))
    training = (folds[:, None] != np.arange(FOLDS)[:, None]).reshape(-1, len(labels))
    weights, offsets = _discriminants(matrix, labels, np.vstack([training, np.ones(len(labels), bool)]))
    logits = matrix @ weights + offsets[:, :, None]
    held_out = logits[folds + FOLDS * np.arange(REPEATS)[:, None], :, np.arange(len(labels))]
    scores = Scores(
        tuple(map(str, range(CANDIDATES + 1))),
        np.ascontiguousarray(softmax(held_out, axis=-1).transpose(2, 0, 1, 3)),
        folds,
        Classes(tuple(map(str, range(len(design.means))))),
        labels,
        groups,
        np.arange(CANDIDATES + 1) < CANDIDATES,
    )
    return LinearTrial(design, ModelChoice.of(scores, rng.integers(2**31), draws), weights[-1], offsets[-1])


def _discriminants(matrix, labels, training):
    """Screened shrinkage LDAs and their mean: fits x candidates x features x classes, and their offsets."""
    members = training[:, None] & (labels == np.unique(labels)[:, None])
    sizes = members.sum(axis=2)
    means = members @ matrix / sizes[..., None]
    residuals = (matrix - means[:, labels]) * training[..., None]
    covariance = residuals.transpose(0, 2, 1) @ residuals / sizes.sum(axis=1)[:, None, None]
    centre, fits = means.mean(axis=1, keepdims=True), np.arange(len(training))[:, None]
    gaps = (means - centre).transpose(0, 2, 1)
    ranking = np.argsort(-(gaps**2).sum(axis=2) / covariance.diagonal(axis1=1, axis2=2))
    weights = np.zeros((len(training), CANDIDATES + 1, *gaps.shape[1:]))
    for position, (kept, shrinkage) in enumerate((k, s) for k in SCREENS for s in SHRINKAGES):
        top = ranking[:, :kept]
        block = covariance[fits[..., None], top[..., None], top[:, None]]
        block = block * (1 - shrinkage + shrinkage * np.eye(kept))
        weights[fits, position, top] = np.linalg.solve(block, gaps[fits, top])
    weights[:, -1] = weights[:, :-1].mean(axis=1)
    return weights, np.log(sizes)[:, None] - np.einsum("fcdk,fkd->fck", weights, (means + centre) / 2)


def auto_trial(design, seed, draws=None):
    """The real portfolio and search, as a study with default settings has them."""
    rng = np.random.default_rng(seed)
    matrix, labels, groups = design.draw(rng)
    cohort = cohort_of(matrix, labels, groups)
    with tempfile.TemporaryDirectory() as scratch:
        study = study_at(Path(scratch), candidates={"portfolio": True})
        engine = Engine(cohort, study)
        folds = patient_folds(labels, cohort.groups, FOLDS, REPEATS, rng.integers(2**31))
        found = search(engine, plan(cohort, study.settings.candidates), folds)
        choice = ModelChoice.of(found.scores(cohort, allow_training_rows=False), rng.integers(2**31), draws)
        (winner,) = engine.fit(found.candidates[choice.winner], [np.arange(len(labels))])
    return Trial(choice, winner.scores)
