"""Choose the winner, fit its calibration and threshold, and estimate how well all that works."""

import msgspec

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.effects import check_cohort_effects
from aliquot.cohort.storage import load_cohort
from aliquot.evidence.choice import ModelChoice
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.targets.classes.assess import assess
from aliquot.targets.classes.rule import cross_calibrated
from aliquot_scorer.io.csv_output import write_csv


def run(study: StudyFolder) -> None:
    settings, cohort, search = study.settings, load_cohort(study.cohort), SearchResult.load(study.search)
    check_cohort_effects(study, cohort)  # a change to `decision` starts here
    choice = ModelChoice.of(
        search.scores(cohort, settings.decision.allow_training_rows), settings.validation.seed
    )
    parameters = cohort.views[search.candidates[choice.winner].view].matrix.shape[1]
    assessment = assess(choice, cohort.classes, settings.decision, parameters, cohort.subgroups)
    study.winner.write_bytes(msgspec.json.encode({"name": assessment.winner}))
    study.assessment.write_bytes(msgspec.json.encode(assessment))
    _write_predictions(study, cohort, choice)


def _write_predictions(study: StudyFolder, cohort: Cohort, choice: ModelChoice) -> None:
    folds = choice.scores.folds
    calibrated = cross_calibrated(choice.scores.raw[choice.winner], folds, choice.patients)
    samples = list(zip(cohort.rows.tolist(), cohort.ids.tolist(), cohort.patients.tolist(), strict=True))
    labels = [cohort.classes[label] for label in cohort.labels]
    header = ["row", "id", "patient", "repeat", "fold", "label", *(f"p_{name}" for name in cohort.classes)]
    rows = (
        [*sample, repeat, fold, label, *probabilities]
        for repeat, assigned in enumerate(folds.tolist())
        for sample, fold, label, probabilities in zip(
            samples, assigned, labels, calibrated[repeat].round(12).tolist(), strict=True
        )
    )
    write_csv(study.predictions, header, rows)
