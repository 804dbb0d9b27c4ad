"""The weights of a fusion of blocks, from their scores on inner folds of the training patients.

The best mixture of a small cohort is mostly noise, so the weights are the mean of the best in each of many
bootstrap draws. An arm that shows no signal by itself gets none, unless it is the covariates'.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split, inner_splits
from aliquot.evidence.patients import Patients
from aliquot.models.ensemble import mixed
from aliquot.search.candidates import Candidate
from aliquot.search.fitting import FitResult
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.kinds.base import COVARIATES

if TYPE_CHECKING:
    from aliquot.evidence.scores import Labels
    from aliquot.targets.base import Target

INNER_FOLDS = 3
_DRAWS = 100
_MIXTURES = 200
_SIGNAL = 0.95  # the share of draws in which an arm must beat chance


class Arm(NamedTuple):
    """An average of models of one block, on the inner folds."""

    scores: FloatArray  # samples x columns
    informed: BoolArray  # the samples that have the block
    is_kept: bool  # even if it shows no signal


def inner_splits_of(cohort: Cohort, train: IntArray, seed: int) -> list[Split]:
    """Of these training rows, as rows of the cohort."""
    splits = inner_splits(cohort.target.strata(cohort.labels)[train], cohort.groups[train], INNER_FOLDS, seed)
    return [Split(train[split.train], train[split.test]) for split in splits]


def member_weights(
    fusion: Candidate,
    cohort: Cohort,
    splits: Sequence[Split],
    results: Sequence[Sequence[FitResult]],
    seed: int,
) -> FloatArray:
    """From results by inner split, then member. An arm's members share its weight equally."""
    names, arms = [member.arm for member in fusion.members], {}
    for name in dict.fromkeys(names):
        own = [fits for fits, each in zip(zip(*results, strict=True), names, strict=False) if each == name]
        if sound := [fits for fits in own if not any(fit.failure for fit in fits)]:
            arms[name] = Arm(
                np.mean([np.vstack([fit.scores for fit in fits]) for fits in sound], axis=0),
                np.concatenate([fit.informed for fit in sound[0]]),
                is_kept=fusion.members[names.index(name)].alone == COVARIATES,
            )
    weights = dict.fromkeys(names, 1 / len(set(names)))  # where the patients are too few to split
    if arms:
        rows = np.concatenate([split.test for split in splits])
        weights = arm_weights(arms, cohort.target, cohort.labels[rows], cohort.groups[rows], seed)
    return np.array([weights.get(name, 0.0) / names.count(name) for name in names])


def arm_weights(
    arms: Mapping[str, Arm], target: "Target", labels: "Labels", groups: IntArray, seed: int
) -> dict[str, float]:
    """They sum to 1. If no arm shows a signal, none is left out."""
    strata = target.strata(labels)
    patients = Patients.of(strata, groups, int(strata.max()) + 1)
    draws = np.ascontiguousarray(patients.bootstrap(_DRAWS, seed, leave_out=False).T)

    def figures(scores: FloatArray, rows: BoolArray | slice = slice(None)) -> FloatArray:
        found = target.criterion(scores[None, rows], labels[rows], patients.groups[rows], draws)
        return np.nan_to_num(found, nan=-np.inf).round(12)

    telling = [
        name
        for name, arm in arms.items()
        if arm.informed.any()
        and np.mean(figures(arm.scores, arm.informed) > target.figures.chance) >= _SIGNAL
    ]
    used = {name: arm for name, arm in arms.items() if name in telling or arm.is_kept or not telling}
    if len(used) == 1:
        return dict.fromkeys(used, 1.0)
    scores, informed, _ = map(np.array, zip(*used.values(), strict=True))
    # So sparse a prior also tries mixtures that are nearly one arm alone.
    mixtures = np.random.default_rng(seed).dirichlet(np.full(len(used), 0.5), _MIXTURES)
    found = np.array([figures(mixed(scores, informed, weights)) for weights in mixtures])
    is_best = found == found.max(axis=0)
    weights = (is_best / is_best.sum(axis=0)).mean(axis=1) @ mixtures
    return dict(zip(used, weights.tolist(), strict=True))
