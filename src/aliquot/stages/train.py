"""Refit the winner on the whole cohort, as the tracked model."""

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.familiarity import with_usual
from aliquot.cohort.storage import load_cohort
from aliquot.explain.background import shipped_background
from aliquot.models.ensemble import Ensemble
from aliquot.models.tracked import TrackedClassifier, TrackedModel
from aliquot.search.engine import Engine
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.targets.base import Calibrator
from aliquot.tracking.model_folder import save_model
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.units import UnitRule


def run(study: StudyFolder) -> None:
    cohort = load_cohort(study.cohort)
    assessment = cohort.target.load_assessment(study.assessment)
    winner = SearchResult.load(study.search).candidate(assessment.winner)
    (ensemble,) = Engine(cohort, study).fit(winner, [np.arange(len(cohort.labels))])
    seed = study.settings.validation.seed
    single, unit = assessment.of_samples, assessment.unit.rule if assessment.unit else None
    model = tracked_model(cohort, winner.view, ensemble, single.calibration, single.rule, seed, unit)
    save_model(model, study.tracked_model, study.imported_code())


def tracked_model(
    cohort: Cohort,
    view_name: str,
    ensemble: Ensemble,
    calibration: Calibrator,
    rule: DecisionRule,
    seed: int,
    unit: UnitRule | None = None,
) -> TrackedModel:
    view = cohort.views[view_name]
    columns = view.preparation.columns()
    used = {name for pipeline in ensemble.pipelines for name in pipeline.inputs}
    whole = with_usual(view, cohort.groups)
    preparation = whole.narrowed(np.flatnonzero([name in used for name in columns.names])) or whole
    asked = set(preparation.columns().names)  # all of a spectrum, of which one point may be used
    return (TrackedClassifier if cohort.target.is_classifier else TrackedModel).of(
        preparation=preparation,
        positions=np.flatnonzero([name in asked for name in columns.names]),
        width=len(columns.names),
        ensemble=ensemble,
        calibration=calibration,
        rule=rule,
        background=shipped_background(view.matrix, columns, seed, cohort.groups),
        unit=unit,
    )
