"""The external cohorts as the bundle scored them: once, for its card, the metrics and the report."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.storage import load_cohort, save_cohort
from aliquot.runtime import packing
from aliquot.study.folder import StudyFolder
from aliquot.targets.classes.assessment import Evidence, per_unit
from aliquot.targets.classes.statuses import Statuses
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.targets.classes import ClassRule

if TYPE_CHECKING:
    from aliquot.cohort.units import Answered
    from aliquot_scorer.scorer import Scorer

_SCORES = "scores.msgpack"


@dataclass(frozen=True)
class External:
    cohort: Cohort  # one view, as the bundle prepares it
    probabilities: FloatArray  # the bundle's, samples x classes
    evidence: Evidence  # per unit, if the bundle has units, as are the statuses
    statuses: Statuses
    of_units: FloatArray | None = None  # the probabilities of its units

    @property
    def answers(self) -> tuple[Cohort, FloatArray]:
        """The cohort with a row for each answer, and those rows' probabilities."""
        from aliquot.cohort.units import by_unit

        return by_unit(self.cohort), self.probabilities if self.of_units is None else self.of_units

    @property
    def may_be_shared(self) -> bool:
        return self.evidence.overall.patients >= FEWEST_PATIENTS


def assess_external(study: StudyFolder, name: str, scorer: "Scorer") -> External:
    from aliquot.cohort.build import score_external, unit_of
    from aliquot.cohort.units import answered
    from aliquot.targets.classes.frozen import assess_frozen

    cohort, probabilities = score_external(study, name, scorer)
    told = answered(cohort, scorer)
    statuses, rule = statuses_of(told), cast(ClassRule, told.rule)
    evidence = assess_frozen(
        told.scores,
        told.cohort.labels,
        told.cohort.groups,
        rule.classes,
        rule.threshold,
        rule.cutoffs,
        told.cohort.subgroups,
        study.settings.decision.prevalence,
        study.settings.validation.seed,
    )
    of_units = told.scores if scorer.manifest.unit else None
    return External(cohort, probabilities, per_unit(evidence, unit_of(scorer)), statuses, of_units)


def statuses_of(told: "Answered") -> Statuses:
    rule, cohort = cast(ClassRule, told.rule), told.cohort
    return Statuses.count(rule, told.scores, told.unfamiliar, cohort.labels, cohort.groups)


def save_externals(externals: dict[str, External], study: StudyFolder) -> None:
    for number, each in enumerate(externals.values()):
        save_cohort(each.cohort.for_storage(), study.externals / str(number))
    scores = {
        name: (each.probabilities, each.evidence, each.statuses, each.of_units)
        for name, each in externals.items()
    }
    packing.save(scores, study.externals / _SCORES)


def load_externals(study: StudyFolder) -> dict[str, External]:
    scores = packing.load(
        study.externals / _SCORES, dict[str, tuple[FloatArray, Evidence, Statuses, FloatArray | None]]
    )
    return {
        name: External(load_cohort(study.externals / str(number)), *each)
        for number, (name, each) in enumerate(scores.items())
    }
