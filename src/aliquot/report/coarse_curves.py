"""Curves for the shareable edition. In the full ones, a step or a mark can be one patient."""

import numpy as np
from msgspec.structs import replace

from aliquot.cohort.cohort import Cohort
from aliquot.evidence.intervals import wilson
from aliquot.report.crowds import crowded_bins, crowded_cuts
from aliquot.targets.classes.assessment import Curve, Curves, Evidence
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

_CALIBRATION_BINS = 10
_LEAST_STEP = 0.05  # between a decision curve's thresholds


def coarse(evidence: Evidence, cohort: Cohort, probabilities: FloatArray) -> Evidence:
    """`probabilities` is samples x classes. A class with too few patients on either side has no curves."""
    curves, overall = {}, evidence.overall
    for name, full in evidence.curves.items():
        code = cohort.classes.index(name)
        is_case, scores = cohort.labels == code, probabilities[:, code]
        cases, controls = overall.class_patients[code], len(np.unique(cohort.groups[~is_case]))
        if min(cases, controls) < FEWEST_PATIENTS:
            continue
        risks = np.array(full.net_benefit.x)
        round_ones = np.isclose(risks / _LEAST_STEP, np.round(risks / _LEAST_STEP))
        acting = np.flatnonzero(np.isin(risks, crowded_cuts(scores, cohort.groups, risks[round_ones])))
        curves[name] = Curves(
            roc=coarse_roc(full.roc, cases, controls),
            precision_recall=_at(full.precision_recall, _spaced(cases * np.array(full.precision_recall.x))),
            calibration=_calibration(scores, is_case.astype(float), cohort.groups),
            net_benefit=_at(full.net_benefit, acting.tolist()),
            treat_all=[full.treat_all[each] for each in acting],
        )
    return replace(evidence, curves=curves)


def coarse_roc(full: Curve, cases: int, controls: int) -> Curve:
    """Given the numbers of patients."""
    roc = _at(full, _spaced(controls * np.array(full.x) + cases * np.array(full.y)))
    return Curve(*([0.0, *each] for each in (roc.x, roc.y, roc.low, roc.high)))


def _spaced(passed: FloatArray) -> list[int]:
    """Points that lie a crowd apart, and the last, given how many patients the curve has passed at each."""
    kept, last = [], 0.0
    for point, count in enumerate(passed[:-1]):
        if min(count - last, passed[-1] - count) >= FEWEST_PATIENTS - 1e-9:
            kept.append(point)
            last = count
    return [*kept, len(passed) - 1]


def _at(curve: Curve, points: list[int]) -> Curve:
    return Curve(*([each[point] for point in points] for each in (curve.x, curve.y, curve.low, curve.high)))


def _calibration(scores: FloatArray, outcomes: FloatArray, patients: IntArray) -> Curve:
    bins = crowded_bins(scores, patients, _CALIBRATION_BINS)
    predicted, observed = (np.array([each[rows].mean() for rows in bins]) for each in (scores, outcomes))
    ends = wilson(observed, np.array([len(np.unique(patients[rows])) for rows in bins]))
    return Curve(*np.round([predicted, observed, *ends], 3).tolist())
