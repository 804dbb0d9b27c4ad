"""The external cohorts as the bundle scored them: once, for its card, the metrics and the report."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.storage import load_cohort, save_cohort
from aliquot.evidence.figures import CohortFigures
from aliquot.evidence.statuses import Statuses
from aliquot.runtime import packing
from aliquot.study.folder import StudyFolder
from aliquot.targets.base import Target
from aliquot.targets.recalibration import Observed
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

if TYPE_CHECKING:
    from aliquot.cohort.units import Answered
    from aliquot_scorer.scorer import Scorer

_SCORES = "scores.msgpack"


@dataclass(frozen=True)
class External:
    cohort: Cohort  # one view, as the bundle prepares it
    probabilities: FloatArray  # the bundle's scores
    evidence: CohortFigures  # per unit, if the bundle has units, as are the statuses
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


def assess_external(
    study: StudyFolder, name: str, scorer: "Scorer", target: Target | None = None
) -> External:
    """`target` is that of training, which knows its strata as a bundle does not."""
    from aliquot.cohort.build import score_external, unit_of
    from aliquot.cohort.units import answered

    cohort, probabilities = score_external(study, name, scorer)
    cohort = replace(cohort, target=target or cohort.target)
    told = answered(cohort, scorer)
    rows, settings = told.cohort, study.settings
    observed = Observed(
        told.scores, rows.labels, rows.groups, np.isin(np.arange(len(rows.ids)), told.unfamiliar)
    )
    evidence = cohort.target.assess_frozen(
        told.rule, observed, rows.subgroups, settings.decision, settings.validation.seed
    )
    of_units = told.scores if scorer.manifest.unit else None
    return External(cohort, probabilities, evidence.per(unit_of(scorer)), statuses_of(told), of_units)


def statuses_of(told: "Answered") -> Statuses:
    is_right = told.cohort.target.is_right(told.rule, told.scores, told.cohort.labels)
    return Statuses.count(told.rule, told.scores, told.unfamiliar, is_right, told.cohort.groups)


def save_externals(externals: dict[str, External], study: StudyFolder) -> None:
    for number, each in enumerate(externals.values()):
        save_cohort(each.cohort.for_storage(), study.externals / str(number))
    scores = {
        name: (each.probabilities, each.evidence, each.statuses, each.of_units)
        for name, each in externals.items()
    }
    packing.save(scores, study.externals / _SCORES)


def load_externals(study: StudyFolder, target: Target) -> dict[str, External]:
    form = dict[str, tuple[FloatArray, target.evidence, Statuses, FloatArray | None]]  # type: ignore[name-defined]
    scores = packing.load(study.externals / _SCORES, form)
    return {
        name: External(load_cohort(study.externals / str(number)), *each)
        for number, (name, each) in enumerate(scores.items())
    }
