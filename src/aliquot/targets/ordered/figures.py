"""How well probabilities rank and call ordered grades. A cut parts a grade and those above from the rest."""

from collections.abc import Iterable

import numpy as np

from aliquot.evidence.concordance import concordance, weighted_concordance
from aliquot.evidence.intervals import Z, defined_mean, percentiles, ratio
from aliquot.evidence.patients import Counts
from aliquot.targets.classes.calibration import STEEPEST, slope_and_intercept, slope_score
from aliquot.targets.measured.assessment import CALIBRATION
from aliquot.targets.measured.estimates import Measured, binned
from aliquot.targets.ordered.keys import CALLS, cut_key, cut_title
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.ordered import GradeRule


def expected_grades(probabilities: FloatArray) -> FloatArray:
    """Rounded, so that equal probabilities tie whatever the order of their sum."""
    return (probabilities @ np.arange(probabilities.shape[-1])).round(12)


def weighted_c(probabilities: FloatArray, labels: IntArray, units: IntArray, weights: Counts) -> FloatArray:
    """Of the expected grade, over pairs of different grades, averaged over the repeats."""
    repeats = [weighted_concordance(each, labels, units, weights) for each in expected_grades(probabilities)]
    return defined_mean(np.array(repeats))


def ranked_probability_scores(probabilities: FloatArray, labels: IntArray) -> FloatArray:
    """Each sample's Brier score, averaged over the cuts."""
    up_to = probabilities.cumsum(axis=-1)[..., :-1]
    return ((up_to - (labels[:, None] <= np.arange(up_to.shape[-1]))) ** 2).mean(axis=-1)


def weighted_rps(probabilities: FloatArray, labels: IntArray, units: IntArray, weights: Counts) -> FloatArray:
    errors = ranked_probability_scores(probabilities, labels).mean(axis=0)
    return ratio(*np.stack([np.bincount(units, each, len(weights)) for each in (errors, None)]) @ weights)


def calls_of(rule: GradeRule, probabilities: FloatArray, labels: IntArray) -> dict[str, float]:
    """`kappa` has quadratic weights, and `coverage` is of the range of grades that is not ruled out."""
    called, low, high = rule.calls(probabilities)
    steps, by_chance = (
        np.abs(called - labels),
        called.var() + labels.var() + (called.mean() - labels.mean()) ** 2,
    )
    return {
        "c_index": concordance(expected_grades(probabilities), labels),
        "kappa": float(1 - ratio(np.mean(steps**2), by_chance * (np.ptp(labels) > 0))),
        "accuracy": float(np.mean(steps == 0)),
        "within_one": float(np.mean(steps <= 1)),
        "rps": float(ranked_probability_scores(probabilities, labels).mean()),
        "coverage": float(np.mean((low <= labels) & (labels <= high))),
    }


def at_cuts(
    rule: GradeRule, probabilities: FloatArray, labels: IntArray, cuts: Iterable[int], bins: int
) -> Measured:
    """Each cut's AUC and calibration, and what each grade is called."""
    found: Measured = {}
    grades, called = rule.classes, rule.calls(probabilities)[0]
    for cut in cuts:
        risks, is_reached = probabilities[:, cut:].sum(axis=1), (labels >= cut).astype(float)
        slope, intercept = slope_and_intercept(risks, is_reached)
        own = {
            "auc": concordance(risks, is_reached),
            "calibration_slope": slope,
            "calibration_intercept": intercept,
        }
        found |= {cut_key(grades[cut], figure): value for figure, value in own.items()}
        found[cut] = slope_score(risks, is_reached, intercept)  # for `slope_from_left_out`
        found[CALIBRATION, cut_title(grades[cut])] = binned(risks, is_reached, bins)
    for grade, name in enumerate(grades):
        counts = np.bincount(called[labels == grade], minlength=len(grades))
        found[CALLS, name] = np.array([np.arange(len(grades)), ratio(counts, counts.sum())])
    return found


def slope_from_left_out(scored: FloatArray, slopes: FloatArray, samples: int) -> tuple[float, FloatArray]:
    """One scoring step from 1, and the ends of its interval, from each draw's `slope_score` and slope.

    A small draw often separates a cut's two sides, and then has no finite slope of its own.
    """
    score, information = defined_mean(scored) if np.isfinite(slopes).any() else np.full(2, np.nan)
    step, reach = 1 + ratio(score, information), ratio(Z, np.sqrt(information * samples))
    ends = np.append(percentiles(slopes), [step - reach, step + reach])
    return float(np.clip(step, -STEEPEST, STEEPEST)), ends.clip(-STEEPEST, STEEPEST)
