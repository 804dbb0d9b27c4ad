"""From a search to the choice of its winner, for single samples or for the cohort's units."""

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.familiarity import held_out_reasons
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.units import UnitChoice, UnitScores
from aliquot.search.result import SearchResult
from aliquot.study.settings import Settings


def choice_of(search: SearchResult, cohort: Cohort, settings: Settings) -> ModelChoice:
    scores, seed = search.scores(cohort, settings.decision.allow_training_rows), settings.validation.seed
    if cohort.units is None:
        return ModelChoice.of(scores, seed)
    rows = np.arange(len(cohort.labels))
    by_view = {
        view: np.isin(rows, list(held_out_reasons(cohort, view, search.folds[0])))
        for view in {candidate.view for candidate in search.candidates}
    }
    unfamiliar = np.array([by_view[candidate.view] for candidate in search.candidates])
    return UnitChoice.among(
        UnitScores(scores, cohort.unit_numbers, unfamiliar), cohort.target.poolings(), seed
    )
