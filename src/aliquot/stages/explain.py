"""Explain the tracked model with SHAP, and its winner's fits out of fold."""

from dataclasses import replace

import msgspec

from aliquot.cohort.storage import load_cohort
from aliquot.evidence.leaderboard import winner_name
from aliquot.explain import band_importance, surrogate
from aliquot.explain.explanation import OUT_OF_FOLD, TRACKED
from aliquot.explain.out_of_fold import explain_rows, fold_fits, spread_rows
from aliquot.explain.shap_values import ShapExplainer
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.tracking.model_folder import load_model

_SAVED_FEATURES = 2500  # a whole spectrum, and the part of a proteome that matters
_TRACKED_SAMPLES = 60  # enough to rank the shipped model's features


def run(study: StudyFolder) -> None:
    settings, cohort, search = study.settings, load_cohort(study.cohort), SearchResult.load(study.search)
    winner, model = search.candidate(winner_name(study.winner)), load_model(study.tracked_model)
    most, seed, folder = settings.explain.samples, settings.validation.seed, study.explanations

    held_out = explain_rows(study, cohort, search, winner, model, spread_rows(cohort, most, seed))
    held_out.strongest(_SAVED_FEATURES).save(folder / OUT_OF_FOLD)
    rows = spread_rows(cohort, min(most, _TRACKED_SAMPLES), seed)
    tracked = ShapExplainer.of(model).explain(cohort.views[winner.view].matrix[rows])
    replace(tracked, rows=rows).strongest(_SAVED_FEATURES).save(folder / TRACKED)

    extras: dict[str, msgspec.Struct | None] = {}
    if settings.explain.surrogate_depth or settings.explain.band_importance:
        given = cohort, winner.view, fold_fits(study, cohort, search, winner), settings
        if settings.explain.surrogate_depth:
            extras["surrogate"] = surrogate.run(*given, model)
        if settings.explain.band_importance:
            extras["band_importance"] = band_importance.run(*given)
    for name, result in extras.items():
        if result is not None:
            (folder / f"{name}.json").write_bytes(msgspec.json.encode(result))
