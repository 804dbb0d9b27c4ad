"""How near predictions come to a quantity."""

import math

import numpy as np

from aliquot.evidence.intervals import Z, defined_mean, ratio
from aliquot.evidence.patients import Counts
from aliquot.targets.measured.assessment import CALIBRATION
from aliquot.targets.measured.estimates import Measured, binned
from aliquot.targets.number.rule import line
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.number import NumberRule

COVERAGE = "coverage"  # the kind of curve that shows it by thirds of the predictions
COVERAGE_BINS = 3
_CHUNK = 128  # weightings that are turned into floats at a time


def weighted_r2(raw: FloatArray, values: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
    """One less the squared error over the outcomes' squared distance from their mean.

    That mean is of all `values`, whatever the weights: a few left-out patients lie too near their own.
    """
    errors = ((raw[..., 0] - values) ** 2).mean(axis=0)
    missed, total = _totals([errors, (values - values.mean()) ** 2], units, weights)
    return 1 - ratio(missed, total * (np.ptp(values) > 0))


def weighted_rmse(raw: FloatArray, values: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
    errors = ((raw[..., 0] - values) ** 2).mean(axis=0)
    return np.sqrt(ratio(*_totals([errors, np.ones(len(values))], units, weights)))


def weighted_mae(raw: FloatArray, values: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
    errors = np.abs(raw[..., 0] - values).mean(axis=0)
    return ratio(*_totals([errors, np.ones(len(values))], units, weights))


def errors_of(rule: NumberRule, predicted: FloatArray, values: FloatArray) -> dict[str, float]:
    """`bias` is the mean of prediction less outcome."""
    errors = predicted - values
    squared, distances = float(errors @ errors) / len(errors), np.abs(errors)
    return {
        "r2": 1 - squared / float(values.var()) if np.ptp(values) > 0 else math.nan,
        "rmse": math.sqrt(squared),
        "mae": float(distances.mean()),
        "bias": float(errors.mean()),
        "coverage": float(np.mean(distances <= rule.reach)),
    }


def from_left_out(
    r2: FloatArray, rmse: FloatArray, values: FloatArray
) -> dict[str, tuple[float, FloatArray]]:
    """A few patients lie too near their own mean, so R² is set against the variance of all `values`."""
    squared, variance = float(np.mean(rmse**2)), float(values.var()) * (np.ptp(values) > 0)
    narrowing = np.nan_to_num(ratio(defined_mean(ratio(rmse**2, 1 - r2)), variance), nan=1.0)
    return {
        "r2": (float(1 - ratio(squared, variance)), 1 - narrowing * (1 - r2)),
        "rmse": (math.sqrt(squared), rmse),
    }


def agreement_of(rule: NumberRule, predicted: FloatArray, values: FloatArray, bins: int) -> Measured:
    """The calibration line and curve, and Bland and Altman's limits of agreement."""
    errors, (slope, intercept) = predicted - values, line(predicted, values)
    reach = Z * errors.std(ddof=1) if len(errors) > 1 else math.nan
    return {
        "calibration_slope": slope,
        "calibration_intercept": intercept,
        "lower_agreement": errors.mean() - reach,
        "upper_agreement": errors.mean() + reach,
        (CALIBRATION, rule.name): binned(predicted, values, bins),
        (COVERAGE, rule.name): binned(predicted, np.abs(errors) <= rule.reach, COVERAGE_BINS),
    }


def _totals(columns: list[FloatArray], units: IntArray, weights: Counts) -> FloatArray:
    by_unit = np.stack([np.bincount(units, each, len(weights)) for each in columns])
    return np.hstack([by_unit @ weights[:, at : at + _CHUNK] for at in range(0, weights.shape[1], _CHUNK)])
