"""A permutation test of the whole procedure: every shuffle is searched, and chooses its own winner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import patient_folds
from aliquot.evidence.patients import Patients
from aliquot.search.candidates import Candidate
from aliquot.search.result import search
from aliquot.stress.results import Permutation
from aliquot.study.folder import StudyFolder
from aliquot_scorer.arrays import IntArray
from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    from aliquot.evidence.choice import ModelChoice
    from aliquot.stress.probe import Probe


def run(probe: "Probe") -> Permutation | None:
    if not (count := probe.settings.stress.permutations):
        return None
    from aliquot.runtime.parallel import with_progress
    from aliquot.targets.classes.auc import pooled_auc

    observed, null = pooled_auc(probe.raw, probe.cohort.labels), []
    for number in with_progress(range(count), "Shuffling labels", count):
        choice = shuffled_choice(
            probe.study, probe.cohort, probe.search.candidates, probe.search.folds, number
        )
        null.append(float(choice.pooled[choice.winner]))
    p_value = (1 + sum(auc >= observed - 1e-12 for auc in null)) / (1 + count)
    return Permutation(observed, null, p_value, within_sites=probe.cohort.sites is not None)


def shuffled_choice(
    study: StudyFolder, cohort: Cohort, candidates: Sequence[Candidate], folds: IntArray, number: int
) -> "ModelChoice":
    """The search and the choice after the shuffle with this number, on as many folds stratified anew."""
    from aliquot.evidence.choice import ModelChoice
    from aliquot.search.engine import Engine

    seed = study.settings.validation.seed
    cohort = replace(cohort, labels=shuffled_labels(cohort, np.random.default_rng([seed, number])))
    folds = patient_folds(cohort.labels, cohort.groups, len(np.unique(folds[0])), len(folds), seed)
    result = search(Engine(cohort, study), candidates, folds, f"Shuffle {number + 1}")
    return ModelChoice.of(result.scores(cohort, study.settings.decision.allow_training_rows), seed)


def shuffled_labels(cohort: Cohort, rng: np.random.Generator) -> IntArray:
    """Give each patient the labels of another at the same site, repeated or cut to their own samples.

    Replicates keep sharing a label, and each site its mix of classes: the null hypothesis allows both.
    """
    patients = Patients(cohort.labels, cohort.groups, len(cohort.classes))
    starts, owners = np.cumsum(patients.sizes) - patients.sizes, np.sort(cohort.groups)
    ranks = np.arange(len(owners)) - starts[owners]
    firsts = np.unique(cohort.groups, return_index=True)[1]
    sites = np.zeros(len(firsts)) if cohort.sites is None else cohort.sites[firsts]
    labels, donors = np.empty_like(cohort.labels), np.empty_like(starts)
    for _ in range(1000):
        order = np.lexsort((rng.random(len(owners)), cohort.groups))
        donors[np.argsort(sites, kind="stable")] = np.lexsort((rng.random(len(starts)), sites))
        given = donors[owners]
        labels[order] = cohort.labels[order][starts[given] + ranks % patients.sizes[given]]
        kept = Patients(labels, cohort.groups, patients.width).per_class
        if (kept >= patients.per_class.clip(max=3)).all():
            return labels
    raise InputError(
        "The labels cannot be shuffled between patients without losing a rare class. "
        "Set stress.permutations to 0 in params.yaml, or merge that class with another."
    )
