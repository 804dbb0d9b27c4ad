"""The learning curve: whether more patients would still help."""

import msgspec
import numpy as np

from aliquot.analyses.probe import Probe, stored
from aliquot.analyses.result import AnalysisResult
from aliquot.cohort.folds import Split, splits_of
from aliquot.cohort.units import by_unit
from aliquot.evidence.figures import criterion_estimate
from aliquot.evidence.intervals import Estimate
from aliquot.evidence.patients import Patients
from aliquot.report.blocks import Paragraph, Section
from aliquot.report.charts import trend_figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot_scorer.arrays import FloatArray

SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)


class LearningPoint(msgspec.Struct, frozen=True):
    patients: float  # in a training fold, on average
    estimate: Estimate


class LearningCurve(AnalysisResult):
    points: list[LearningPoint]


def applies(facts: Facts) -> bool:
    return facts.settings.stress.learning_curve


@stored
def run(probe: Probe) -> LearningCurve:
    cohort, rng = probe.cohort, np.random.default_rng(probe.seed)
    patients = cohort.target.patients(cohort.labels, cohort.groups)
    units = by_unit(cohort)
    answered = cohort.target.patients(units.labels, units.groups)
    # One order of patients for each fold, so that a larger share holds the smaller ones.
    repeats = [[(split, rng.random(len(patients))) for split in splits_of(each)] for each in probe.folds]
    points: dict[float, LearningPoint] = {}
    for share in SHARES:
        thinned = [[thin(split, patients, order, share) for split, order in repeat] for repeat in repeats]
        title = f"Learning from {share:.0%}"
        raw = np.array([probe.held_out(probe.winner, splits, title) for splits in thinned])
        if np.isnan(raw).any():  # too few patients for some step
            continue
        size = float(np.mean([len(patients.among(split.train)) for each in thinned for split in each]))
        if found := criterion_estimate(
            cohort.target, probe.per_unit(raw), units.labels, answered, probe.seed
        ):
            points[size] = LearningPoint(size, found)
    return LearningCurve(list(points.values()))


def thin(split: Split, patients: Patients, order: FloatArray, share: float) -> Split:
    """The split with the first `share` of each stratum's training patients, and at least three of them."""
    training = np.unique(patients.groups[split.train])
    training = training[np.argsort(order[training])]
    strata = [training[patients.rarest_class[training] == label] for label in range(patients.width)]
    kept = np.concatenate([stratum[: max(3, round(share * len(stratum)))] for stratum in strata])
    return Split(split.train[np.isin(patients.groups[split.train], kept)], split.test)


def render(facts: Facts, curve: LearningCurve) -> Section | None:
    if not curve.points:
        return None
    text = (
        "The winner was refitted on growing shares of each training fold's patients. If the curve still "
        "rises at its right end, more patients are likely to give a better model."
    )
    points = [(point.patients, point.estimate) for point in curve.points]
    criterion = facts.account.criterion
    caption = f"Out-of-fold {criterion} with 95% intervals, not corrected for the choice of the winner."
    section = Section(
        "Learning curve",
        [
            Paragraph(text),
            trend_figure("learning-curve", caption, "Patients trained on", points, criterion=criterion),
        ],
        methods="A learning curve was drawn by refitting the chosen pipeline on subsets of the patients.",
    )
    return all_aggregate(section)
