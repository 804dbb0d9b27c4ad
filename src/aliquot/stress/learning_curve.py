"""The learning curve: whether more patients would still help."""

from typing import TYPE_CHECKING

import numpy as np

from aliquot.cohort.folds import Split, splits_of
from aliquot.evidence.patients import Patients
from aliquot.stress.results import LearningCurve, LearningPoint
from aliquot_scorer.arrays import FloatArray

if TYPE_CHECKING:
    from aliquot.stress.probe import Probe

SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)


def run(probe: "Probe") -> LearningCurve | None:
    if not probe.settings.stress.learning_curve:
        return None
    from aliquot.targets.classes.auc import auc_with_interval

    cohort, rng = probe.cohort, np.random.default_rng(probe.seed)
    patients = Patients(cohort.labels, cohort.groups, len(cohort.classes))
    # One order of patients for each fold, so that a larger share holds the smaller ones.
    repeats = [[(split, rng.random(len(patients))) for split in splits_of(each)] for each in probe.folds]
    points: dict[float, LearningPoint] = {}
    for share in SHARES:
        thinned = [[thin(split, patients, order, share) for split, order in repeat] for repeat in repeats]
        title = f"Learning from {share:.0%}"
        raw = np.array([probe.held_out(probe.winner, splits, title) for splits in thinned])
        if not np.isnan(raw).any():  # too few patients for some step
            size = float(np.mean([len(patients.among(split.train)) for each in thinned for split in each]))
            points[size] = LearningPoint(size, auc_with_interval(raw, patients, probe.seed))
    return LearningCurve(list(points.values()))


def thin(split: Split, patients: Patients, order: FloatArray, share: float) -> Split:
    """The split with the first `share` of each class's training patients, and at least three of them."""
    training = np.unique(patients.groups[split.train])
    training = training[np.argsort(order[training])]
    strata = [training[patients.rarest_class[training] == label] for label in range(patients.width)]
    kept = np.concatenate([stratum[: max(3, round(share * len(stratum)))] for stratum in strata])
    return Split(split.train[np.isin(patients.groups[split.train], kept)], split.test)
