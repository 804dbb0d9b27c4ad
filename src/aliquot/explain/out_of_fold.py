"""Explain each sample by the winner as it was fitted without that sample's patient."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split, splits_of
from aliquot.explain.background import summarise
from aliquot.explain.explanation import Explanation, united
from aliquot.explain.shap_values import ShapExplainer
from aliquot.features.band_names import bands_of, matches, renamed
from aliquot.models.ensemble import Ensemble
from aliquot.runtime.parallel import as_finished, in_order
from aliquot.search.candidates import Candidate
from aliquot.search.engine import Engine
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.targets.base import Calibrator
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.models.tracked import TrackedModel


def fold_fits(
    study: StudyFolder, cohort: Cohort, search: SearchResult, winner: Candidate
) -> list[tuple[Split, Ensemble]]:
    """The winner in the first repeat's folds. The fits are stored, so asking again refits nothing."""
    splits = splits_of(search.folds[0])
    return list(
        zip(splits, Engine(cohort, study).fit(winner, [split.train for split in splits]), strict=True)
    )


def explain_rows(
    study: StudyFolder,
    cohort: Cohort,
    search: SearchResult,
    winner: Candidate,
    model: "TrackedModel",
    rows: Sequence[int] | IntArray,
) -> Explanation:
    """Any samples of the cohort, in ascending order, with the tracked model's calibration and band names."""
    view, settings = cohort.views[winner.view], study.settings
    given = view.matrix, view.preparation.columns(), model.calibration, settings.validation.seed
    jobs = [
        (ensemble, Split(split.train, own), *given)
        for split, ensemble in fold_fits(study, cohort, search, winner)
        if len(own := np.intersect1d(split.test, rows))
    ]
    explained = as_finished(
        _explain_fold, jobs, settings.compute, "Explaining", [view.matrix], study.imported_code()
    )
    parts = []
    for part, (ensemble, *_) in zip(in_order(explained), jobs, strict=True):
        bands = matches(bands_of(ensemble.pipelines[0]), bands_of(model.ensemble.pipelines[0]))
        names = tuple(renamed(name, bands) for name in part.columns.names)
        parts.append(replace(part, columns=replace(part.columns, names=names)))
    return _joined(parts).of(cohort.target.explained).with_wholes(view.preparation.columns().wholes)


def _explain_fold(
    ensemble: Ensemble,
    split: Split,
    matrix: FloatArray,
    columns: Columns,
    calibration: Calibrator,
    seed: int,
) -> Explanation:
    explainer = ShapExplainer(ensemble, summarise(matrix[split.train], columns, seed), columns, calibration)
    return replace(explainer.explain(matrix[split.test]), rows=split.test)


def spread_rows(cohort: Cohort, most: int, seed: int) -> IntArray:
    """At most this many samples: of as many patients as can be, and of each stratum by its size."""
    order = np.random.default_rng(seed).permutation(len(cohort.labels))
    cells = cohort.groups * len(cohort.target.stratum_names) + cohort.strata
    order = order[np.argsort(_occurrence(cells[order]), kind="stable")]
    labels = cohort.strata[order]
    return np.sort(order[np.argsort(_occurrence(labels) / np.bincount(labels)[labels], kind="stable")[:most]])


def _occurrence(keys: IntArray) -> IntArray:
    """How many times each key has come before."""
    order = np.argsort(keys, kind="stable")
    return (np.arange(len(keys)) - np.searchsorted(keys[order], keys[order]))[np.argsort(order)]


def _joined(parts: Sequence[Explanation]) -> Explanation:
    """A feature that a fold's model lacks contributes 0 there, and has no value."""
    columns, places = united([part.columns for part in parts])
    rows = np.sort(np.concatenate([part.rows for part in parts]))
    base = np.empty((len(rows), parts[0].base.shape[1]))
    values = np.zeros((len(rows), len(columns.names), base.shape[1]))
    data = np.full(values.shape[:2], np.nan)
    for part, place in zip(parts, places, strict=True):
        own = np.searchsorted(rows, part.rows)
        np.add.at(values, np.ix_(own, place), part.values)
        data[np.ix_(own, place)], base[own] = part.data, part.base
    methods = tuple(dict.fromkeys(method for part in parts for method in part.methods))
    return Explanation(columns, values, data, base, np.zeros_like(base), rows, parts[0].scale, methods)
