"""From the statistics of many draws to figures with intervals.

An interval holds the middle 95% of the draws and a score interval on the number of patients. The draws see
clustering and the luck of choosing; the score interval keeps a width where every draw is perfect.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from aliquot.evidence.intervals import (
    Estimate,
    bounds_of_mean,
    defined_mean,
    enclosing,
    newcombe,
    percentiles,
    ratio,
    wilson,
)
from aliquot.evidence.patients import Patients
from aliquot.targets.classes.assessment import Performance
from aliquot.targets.classes.output import scored_classes
from aliquot.targets.classes.statistics import Statistics
from aliquot_scorer.arrays import BoolArray, FloatArray

_CALIBRATION = ("calibration_slope", "calibration_intercept")
_FEWEST_CALLS = 5, 20  # for a predictive value: a tenth of the samples that it is about, within these bounds


def predictive_values(
    sensitivity: FloatArray, specificity: FloatArray, prevalence: float
) -> tuple[FloatArray, FloatArray]:
    found, cleared = sensitivity * prevalence, specificity * (1 - prevalence)
    return (
        ratio(found, found + (1 - specificity) * (1 - prevalence)),
        ratio(cleared, cleared + (1 - sensitivity) * prevalence),
    )


def typical(draws: Statistics, patients: Patients) -> Statistics:
    """Statistics for the whole cohort, out of those of the patients that each draw left out."""
    centre = {name: defined_mean(values) for name, values in draws.items()}
    rates = defined_mean(ratio(draws["confusion"], draws["confusion"].sum(axis=-1, keepdims=True)))
    centre["confusion"] = np.nan_to_num(rates).clip(0, 1) * patients.table.sum(axis=0)[:, None]
    for name in draws.keys() & _CALIBRATION:  # a few small draws give wild values
        centre[name] = np.ma.median(np.ma.masked_invalid(draws[name]), axis=0).filled(np.nan)
    return centre


def performance(
    draws: Statistics,
    exact: Statistics | None,
    patients: Patients,
    classes: Sequence[str],
    prevalence: float | None,
) -> Performance:
    """`exact` is a frozen model's statistics of the whole cohort; cross-validation has none."""
    centre = exact or typical(draws, patients)
    draws = draws | {"confusion": draws["confusion"].clip(0, draws["confusion"].sum(axis=-1, keepdims=True))}
    scored, sizes = scored_classes(len(classes)), patients.table.sum(axis=0)
    values, spread = _figures(centre, prevalence), _figures(draws, prevalence)
    floors = _score_intervals(values, centre["confusion"], patients, prevalence)
    binomial = {"sensitivity", "specificity", "accuracy", *(() if prevalence else ("ppv", "npv"))}
    # There, Wilson's interval is the whole answer, and the one that a reader would compute.
    settled = binomial if exact and len(patients) == sizes.sum() else set()

    def estimate(name: str, value: FloatArray, each: FloatArray, floor: FloatArray) -> dict[str, Estimate]:
        ends = [] if name in settled else [percentiles(each)]
        return {} if np.isnan(value) else {name: enclosing(value, floor, *ends)}

    by_class: dict[str, dict[str, Estimate]] = {classes[position]: {} for position in scored}
    metrics: dict[str, Estimate] = {}
    for name, value in values.items():
        for place, found in enumerate(by_class.values()):
            found |= estimate(name, value[place], spread[name][:, place], floors[name][:, place])
        floor = bounds_of_mean(value, floors[name])
        metrics |= estimate(name, defined_mean(value), defined_mean(spread[name], axis=1), floor)
    for name, is_scant in _scant_calls(centre["confusion"]).items():
        for found in compress(by_class.values(), is_scant):
            found.pop(name, None)
        if is_scant.any():  # a mean of the others would flatter
            metrics.pop(name, None)
    if len(classes) > 2:
        metrics["balanced_accuracy"] = metrics["sensitivity"]
        accuracy, mcc = _agreement(centre["confusion"])
        accuracies, mccs = _agreement(draws["confusion"])
        metrics |= estimate("accuracy", accuracy, accuracies, wilson(accuracy, len(patients)))
        reach = bounds_of_mean(values["mcc"], floors["mcc"]) - defined_mean(values["mcc"])
        metrics.pop("mcc", None)
        metrics |= estimate("mcc", mcc, mccs, np.clip(mcc + reach, -1, 1))
    return Performance(
        samples=int(sizes.sum()),
        patients=len(patients),
        class_samples=sizes.tolist(),
        class_patients=patients.per_class.astype(int).tolist(),
        prevalence=(prevalence or float(sizes[1] / sizes.sum())) if len(classes) == 2 else None,
        metrics=metrics,
        by_class=by_class,
        confusion=_confusion(centre["confusion"], draws["confusion"], patients),
    )


def _scant_calls(confusion: FloatArray) -> dict[str, BoolArray]:
    """For each predictive value and scored class, whether there are samples but next to no such calls."""
    tp, fn, fp, tn = _cells(confusion)
    sides = {"ppv": (tp + fp, tp + fn), "npv": (tn + fn, tn + fp)}
    return {
        name: (calls < np.clip(samples / 10, *_FEWEST_CALLS)) & (samples > 0)
        for name, (calls, samples) in sides.items()
    }


def _cells(confusion: FloatArray) -> FloatArray:
    """Each scored class's true positives, false negatives, false positives and true negatives, stacked."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    missed, false = confusion.sum(axis=-1) - hits, confusion.sum(axis=-2) - hits
    rest = confusion.sum(axis=(-2, -1))[..., None] - hits - missed - false
    return np.maximum([hits, missed, false, rest], 0)[..., scored_classes(confusion.shape[-1])]


def _rates(cells: FloatArray, prevalence: float | None) -> Statistics:
    tp, fn, fp, tn = cells
    sensitivity, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    ppv, npv = ratio(tp, tp + fp), ratio(tn, tn + fn)
    if prevalence:
        ppv, npv = predictive_values(sensitivity, specificity, prevalence)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": ppv,
        "npv": npv,
        "accuracy": ratio(tp + tn, tp + fn + fp + tn),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


def _figures(statistics: Statistics, prevalence: float | None) -> Statistics:
    ranking = {name: statistics[name] for name in ("auc", "average_precision")}
    risks = {name: statistics[name] for name in ("brier", *_CALIBRATION) if name in statistics}
    return ranking | _rates(_cells(statistics["confusion"]), prevalence) | risks


def _agreement(confusion: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Accuracy, and Matthews' coefficient for any number of classes."""
    truths, calls = confusion.sum(axis=-1), confusion.sum(axis=-2)
    total, right = truths.sum(axis=-1), np.trace(confusion, axis1=-2, axis2=-1)
    scale = (total**2 - (truths**2).sum(axis=-1)) * (total**2 - (calls**2).sum(axis=-1))
    covariance = right * total - (truths * calls).sum(axis=-1)
    return ratio(right, total), ratio(covariance, np.sqrt(np.maximum(scale, 0)))


def _score_intervals(
    values: Statistics, confusion: FloatArray, patients: Patients, prevalence: float | None
) -> Statistics:
    """For each figure, ends x scored classes."""
    scored = scored_classes(patients.width)
    cases, controls = patients.per_class[scored], patients.per_rest[scored]
    tp, fn, fp, tn = _cells(confusion)
    # A figure that mixes sensitivity and specificity moves as far as either one's interval takes it.
    found = wilson(values["sensitivity"], cases) * (tp + fn)
    cleared = wilson(values["specificity"], controls) * (tn + fp)
    moved = [[each, tp + fn - each, fp, tn] for each in found]
    moved += [[tp, fn, fp + tn - each, each] for each in cleared]
    floors = {name: np.full((2, len(scored)), np.nan) for name in values}
    for name, reached in _rates(np.array(moved).transpose(1, 0, 2), prevalence).items():
        floors[name] = np.array([np.fmin.reduce(reached), np.fmax.reduce(reached)])
    floors["auc"] = newcombe(values["auc"], cases, controls)
    floors["average_precision"] = wilson(values["average_precision"], cases)
    floors["accuracy"] = wilson(values["accuracy"], len(patients))
    if not prevalence:
        per_sample = len(patients) / confusion.sum()
        floors["ppv"] = wilson(values["ppv"], (tp + fp) * per_sample)
        floors["npv"] = wilson(values["npv"], (tn + fn) * per_sample)
    return floors


def _confusion(centre: FloatArray, draws: FloatArray, patients: Patients) -> list[list[Estimate]]:
    sizes = patients.table.sum(axis=0)[:, None]
    ends = percentiles(ratio(draws, draws.sum(axis=-1, keepdims=True))) * sizes
    floors = wilson(ratio(centre, sizes), patients.per_class[:, None]) * sizes
    span = range(patients.width)
    return [[enclosing(centre[i, j], ends[:, i, j], floors[:, i, j]) for j in span] for i in span]
