"""The weights of a fusion of blocks, from their scores on inner folds of the training patients.

The best mixture of a small cohort is mostly noise, so the weights are the mean of the best in each of many
bootstrap draws. A block that shows no signal by itself gets none, and is then not asked for.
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
_MIXTURES = 100
_SIGNAL = 0.95  # the share of draws in which a block must beat chance


class HeldOut(NamedTuple):
    scores: FloatArray  # samples x columns
    informed: BoolArray  # the samples that have the block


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
    """From results by inner split, then member. A block's members share its weight equally."""
    names, blocks = [member.blocks[0] for member in fusion.members], {}
    for name in dict.fromkeys(names):
        own = [fits for fits, each in zip(zip(*results, strict=True), names, strict=False) if each == name]
        if sound := [fits for fits in own if not any(fit.failure for fit in fits)]:
            scores = np.mean([np.vstack([fit.scores for fit in fits]) for fits in sound], axis=0)
            blocks[name] = HeldOut(scores, np.concatenate([fit.informed for fit in sound[0]]))
    weights = dict.fromkeys(names, 1 / len(set(names)))  # where the patients are too few to split
    if blocks:
        rows = np.concatenate([split.test for split in splits])
        weights = fusion_weights(blocks, cohort.target, cohort.labels[rows], cohort.groups[rows], seed)
    return np.array([weights.get(name, 0.0) / names.count(name) for name in names])


def fusion_weights(
    blocks: Mapping[str, HeldOut], target: "Target", labels: "Labels", groups: IntArray, seed: int
) -> dict[str, float]:
    """They sum to 1. The covariates are never left out, nor is any block if none shows a signal."""
    strata = target.strata(labels)
    patients = Patients.of(strata, groups, int(strata.max()) + 1)
    draws = np.ascontiguousarray(patients.bootstrap(_DRAWS, seed, leave_out=False).T)

    def figures(scores: FloatArray, rows: BoolArray | slice = slice(None)) -> FloatArray:
        found = target.criterion(scores[None, rows], labels[rows], patients.groups[rows], draws)
        return np.nan_to_num(found, nan=-np.inf).round(12)

    telling = [
        name
        for name, block in blocks.items()
        if block.informed.any() and np.mean(figures(*block) > target.figures.chance) >= _SIGNAL
    ]
    names = [name for name in blocks if name in telling or name == COVARIATES or not telling]
    if len(names) == 1:
        return {names[0]: 1.0}
    scores, informed = map(np.array, zip(*(blocks[name] for name in names), strict=True))
    # So sparse a prior also tries mixtures that are nearly one block alone.
    mixtures = np.random.default_rng(seed).dirichlet(np.full(len(names), 0.5), _MIXTURES)
    found = np.array([figures(mixed(scores, informed, weights)) for weights in mixtures])
    is_best = found == found.max(axis=0)
    weights = (is_best / is_best.sum(axis=0)).mean(axis=1) @ mixtures
    return dict(zip(names, weights.tolist(), strict=True))
