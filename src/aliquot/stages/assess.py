"""Choose the winner, fit its calibration and rule, and estimate how well all that works."""

import msgspec

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.effects import check_cohort_effects
from aliquot.cohort.storage import load_cohort
from aliquot.evidence.choice import ModelChoice
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot_scorer.io.csv_output import write_csv


def run(study: StudyFolder) -> None:
    settings, cohort, search = study.settings, load_cohort(study.cohort), SearchResult.load(study.search)
    check_cohort_effects(study, cohort)  # a change to `decision` starts here
    choice = ModelChoice.of(
        search.scores(cohort, settings.decision.allow_training_rows), settings.validation.seed
    )
    parameters = cohort.views[search.candidates[choice.winner].view].matrix.shape[1]
    assessment = cohort.target.assess(choice, settings.decision, parameters, cohort.subgroups)
    study.assessment.write_bytes(msgspec.json.encode(assessment))
    _write_predictions(study, cohort, choice, assessment.rule.outputs)


def _write_predictions(
    study: StudyFolder, cohort: Cohort, choice: ModelChoice, outputs: tuple[str, ...]
) -> None:
    calibrated, outcome = cohort.target.cross_calibrated(choice), cohort.target.outcome_columns(cohort.labels)
    samples = list(zip(cohort.rows.tolist(), cohort.ids.tolist(), cohort.patients.tolist(), strict=True))
    header = ["row", "id", "patient", "repeat", "fold", *outcome, *outputs]
    rows = (
        [*sample, repeat, fold, *label, *scores]
        for repeat, assigned in enumerate(choice.scores.folds.tolist())
        for sample, fold, scores, *label in zip(
            samples, assigned, calibrated[repeat].round(12).tolist(), *outcome.values(), strict=True
        )
    )
    write_csv(study.predictions, header, rows)
