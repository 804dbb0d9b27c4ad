"""SHAP values of each held-out sample, averaged over the oversampling seeds."""

from collections import Counter
from functools import partial

import numpy as np

from aliquot.analyses.leave_one_out.results import MeanShap
from aliquot.analyses.probe import Probe
from aliquot.cohort.folds import Split
from aliquot.explain.background import summarise
from aliquot.explain.explanation import Explanation
from aliquot.explain.shap_values import ShapExplainer
from aliquot.features.band_names import Bands, bands_of, matches, renamed
from aliquot.models.ensemble import Ensemble
from aliquot.search.candidates import Candidate
from aliquot.targets.classes.calibration import Calibration
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.base import Columns

MOST_FEATURES = 200  # the strongest are kept


def mean_shap(probe: Probe, over_seeds: Candidate, splits: list[Split]) -> MeanShap:
    """`over_seeds` averages one fit per seed, and the values of an average are the average of the values."""
    cohort = probe.cohort
    samples, columns = len(cohort.labels), cohort.views[over_seeds.view].preparation.columns()
    (whole,) = probe.engine.fit(over_seeds.members[0], [np.arange(samples)])
    explain = partial(_explain, bands_of(whole.pipelines[0]), columns, probe.seed)
    folds = probe.engine.apply(explain, over_seeds, splits, "Explaining each seed")
    folds_with = Counter(name for names, _ in folds for name in names)
    has_ratios = any(step.name == "ratios" for step in over_seeds.members[0].steps)
    towards = cohort.labels if len(cohort.classes) > 2 else np.full(samples, -1)
    values: dict[str, FloatArray] = {}
    data: dict[str, FloatArray] = {}
    for split, (names, explanation) in zip(splits, folds, strict=True):
        own = explanation.values[np.arange(len(split.test)), :, towards[split.test]]
        for name, shap, seen in zip(names, own.T, explanation.data.T, strict=True):
            # A fold may have chosen b/a where most chose a/b: the same feature, upside down.
            inverse = "/".join(name.split("/")[::-1])
            if has_ratios and (folds_with[inverse], inverse) > (folds_with[name], name):
                name, seen = inverse, 1 / seen
            if name not in values:
                values[name], data[name] = np.zeros(samples), np.full(samples, np.nan)
            values[name][split.test] += shap
            data[name][split.test] = seen
    kept = sorted(values, key=lambda name: -np.abs(values[name]).mean())[:MOST_FEATURES]
    return MeanShap(
        kept,
        [values[name].round(9).tolist() for name in kept],
        [[float(value) if np.isfinite(value) else None for value in data[name]] for name in kept],
        dict(bands_of(whole.pipelines[0])),
    )


def _explain(
    reference: Bands, columns: Columns, seed: int, ensemble: Ensemble, matrix: FloatArray, split: Split
) -> tuple[list[str], Explanation]:
    background = summarise(matrix[split.train], columns, seed)
    uncalibrated = Calibration(1.0, (0.0,) * ensemble.pipelines[0].output.width)
    explanation = ShapExplainer(ensemble, background, columns, uncalibrated).explain(matrix[split.test])
    explanation = explanation.with_wholes(columns.wholes)
    names = matches(bands_of(ensemble.pipelines[0]), reference)
    return [renamed(name, names) for name in explanation.columns.names], explanation
