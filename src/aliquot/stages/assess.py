"""Choose the winner, fit its calibration and rule, and estimate how well all that works."""

from typing import cast

import msgspec
import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.effects import check_cohort_effects
from aliquot.cohort.storage import load_cohort
from aliquot.cohort.units import by_unit
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.unit_sizes import unit_findings
from aliquot.evidence.units import UnitChoice
from aliquot.search.choice import choice_of
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Decision
from aliquot.targets.base import Assessed
from aliquot_scorer.io.csv_output import write_csv
from aliquot_scorer.targets import AnyCalibration, AnyRule


def run(study: StudyFolder) -> None:
    settings, cohort, search = study.settings, load_cohort(study.cohort), SearchResult.load(study.search)
    check_cohort_effects(study, cohort)  # a change to `decision` starts here
    choice = choice_of(search, cohort, settings)
    parameters = cohort.views[search.candidates[choice.winner].view].matrix.shape[1]
    assessment = assessed(cohort, choice, settings.decision, parameters)
    study.assessment.write_bytes(msgspec.json.encode(assessment))
    _write_predictions(study, cohort, choice, assessment.rule.outputs)


def assessed(cohort: Cohort, choice: ModelChoice, decision: Decision, parameters: int) -> Assessed:
    of_samples = cohort.target.assess(choice.of_samples, decision, parameters, cohort.subgroups)
    if not isinstance(choice, UnitChoice):
        return of_samples
    own = cohort.target.assess(choice, decision, parameters, by_unit(cohort).subgroups)
    calibration, rule = cast(AnyCalibration, own.calibration), cast(AnyRule, own.rule)
    return own.pooled(unit_findings(decision.unit, choice, calibration, rule), of_samples)


def _write_predictions(
    study: StudyFolder, cohort: Cohort, choice: ModelChoice, outputs: tuple[str, ...]
) -> None:
    calibrated, outcome = (
        cohort.target.cross_calibrated(choice.of_samples),
        cohort.target.outcome_columns(cohort.labels),
    )
    if cohort.units is not None:  # each sample's row also has its unit's answer
        pooled = cohort.target.cross_calibrated(choice)[:, cohort.unit_numbers]
        calibrated, outcome = (
            np.concatenate([calibrated, pooled], axis=-1),
            {"unit": cohort.units.tolist(), **outcome},
        )
        outputs += tuple(f"unit_{name}" for name in outputs)
    samples = list(zip(cohort.rows.tolist(), cohort.ids.tolist(), cohort.patients.tolist(), strict=True))
    header = ["row", "id", "patient", "repeat", "fold", *outcome, *outputs]
    rows = (
        [*sample, repeat, fold, *label, *scores]
        for repeat, assigned in enumerate(choice.of_samples.scores.folds.tolist())
        for sample, fold, scores, *label in zip(
            samples, assigned, calibrated[repeat].round(12).tolist(), *outcome.values(), strict=True
        )
    )
    write_csv(study.predictions, header, rows)
