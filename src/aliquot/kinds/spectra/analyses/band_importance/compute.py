"""Raman band importance: the accuracy that held-out spectra lose when a band is permuted among them."""

from typing import TYPE_CHECKING

import numpy as np

from aliquot.analyses.probe import Probe, stored
from aliquot.analyses.result import AnalysisResult
from aliquot.report.facts import Facts
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.models.pipeline import StudyPipeline

_COLUMNWISE = ("scale", "impute", "screen", "spectral-range", "boruta")


class BandImportance(AnalysisResult):
    low: list[float]  # each band's first and last point, in cm-1
    high: list[float]
    accuracy: list[list[float]]  # folds x bands: the fall in accuracy, averaged over permutations
    probability: list[list[float]]  # the same for the probability of the true class, which has no steps
    permutations: int


def applies(facts: Facts) -> bool:
    return facts.settings.explain.band_importance and facts.has_spectral_axis


@stored
def run(probe: Probe) -> BandImportance:
    from aliquot.kinds.spectra.steps.band_permutation import (
        BAND_WIDTH,
        PERMUTATIONS,
        bands_along,
        draw_donors,
    )

    cohort, view = probe.cohort, probe.cohort.views[probe.winner.view]
    axis = view.preparation.columns().axis
    assert axis is not None
    band_of, random = bands_along(axis, BAND_WIDTH), np.random.default_rng(probe.seed)
    accuracy, probability = [], []
    for split, ensemble in probe.fold_fits:
        X, y = view.matrix[split.test], cohort.labels[split.test]
        donors = draw_donors(len(X), random)
        before = ensemble.scores(X)
        after = np.mean(
            [_swapped(pipeline, X, axis, band_of, donors) for pipeline in ensemble.pipelines], axis=0
        )
        accuracy.append((_hits(before, y) - _hits(after, y).mean(axis=1)).round(12).tolist())
        probability.append((before - after)[..., np.arange(len(y)), y].mean(axis=(1, 2)).round(12).tolist())
    points = np.split(axis, np.flatnonzero(np.diff(band_of)) + 1)
    low, high = ([float(band[end]) for band in points] for end in (0, -1))
    return BandImportance(low, high, accuracy, probability, PERMUTATIONS)


def _hits(probabilities: FloatArray, labels: IntArray) -> FloatArray:
    # Rounded, or the order of a sum would break a forest's tied votes.
    return (probabilities.round(9).argmax(axis=-1) == labels).mean(axis=-1)


def _swapped(
    pipeline: "StudyPipeline", X: FloatArray, axis: FloatArray, band_of: IntArray, donors: IntArray
) -> FloatArray:
    from aliquot.kinds.spectra.steps.band_permutation import swapped, swapped_in_forest

    trees = getattr(pipeline.model, "trees_", None)
    is_forest = (
        trees is not None and trees.output == "probability" and len(trees.base) == pipeline.output.width
    )
    is_columnwise = all(name in _COLUMNWISE for name, _ in pipeline.transformers)
    if trees and is_forest and is_columnwise and pipeline.columns.axis is not None:
        kept = band_of[np.isin(axis, pipeline.columns.axis)]
        return swapped_in_forest(trees, pipeline.model_input(X), kept, band_of.max() + 1, donors)
    return swapped(pipeline.scores, X, band_of, donors)
