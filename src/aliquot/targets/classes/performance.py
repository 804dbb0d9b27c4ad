"""From the statistics of many draws to figures with intervals.

An interval holds the middle 95% of the draws and a score interval on the number of patients. The draws see
clustering and the luck of choosing; the score interval keeps a width where every draw is perfect.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from aliquot.evidence.intervals import (
    Estimate,
    Z,
    agresti_coull,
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
from aliquot.targets.classes.calibration import STEEPEST
from aliquot.targets.classes.output import scored_classes
from aliquot.targets.classes.statistics import Statistics
from aliquot_scorer.arrays import BoolArray, FloatArray

_CALIBRATION = ("calibration_slope", "calibration_intercept")
# One class's miss is another's false call, so over all classes these rise with the mean sensitivity.
_WITH_SENSITIVITY = ("accuracy", "balanced_accuracy", "ppv", "f1", "mcc")
_SMALL_CLASS = 10  # patients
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
    if "slope_score" in draws:  # a small draw often separates the classes, and then has wild values
        intercepts = np.ma.masked_invalid(draws["calibration_intercept"])
        centre["calibration_intercept"] = np.ma.median(intercepts, axis=0).filled(np.nan)
        score, information = centre["slope_score"].T
        is_defined = np.isfinite(centre["calibration_slope"])
        information = np.where(is_defined, information, np.nan)
        centre["calibration_slope"] = (1 + ratio(score, information)).clip(-STEEPEST, STEEPEST)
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
    of_class = _figures(draws | {"confusion": draws.get("steady_confusion", draws["confusion"])}, prevalence)
    floors = _score_intervals(values, centre, patients, prevalence, is_frozen=bool(exact))
    if "unmoved_confusion" in draws:
        # A threshold for a set sensitivity rests on the few lowest cases. The final model often finds more
        # than that, so the upper ends keep the variation of the draws' own thresholds.
        unmoved = _rates(_cells(draws["unmoved_confusion"]), prevalence)
        for name in ("sensitivity", "npv"):
            floors[name][1] = np.fmax(floors[name][1], percentiles(unmoved[name])[1])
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
            found |= estimate(name, value[place], of_class[name][:, place], floors[name][:, place])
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
        if not exact:
            metrics |= _with_room_to_learn(metrics, values, floors, patients)
        if any(abs(each) >= STEEPEST for each in values.get("calibration_slope", ())):
            metrics.pop("calibration_slope", None)  # a separated class has none to average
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


def _with_room_to_learn(
    metrics: dict[str, Estimate], values: Statistics, floors: Statistics, patients: Patients
) -> dict[str, Estimate]:
    """Widens the intervals over all classes on their better side, where the classes are small.

    The model that ships has more patients than the folds' models had. All classes gain from that at once,
    so it does not average out. The room is that of one class's score interval, and in larger classes it
    falls with their size, as the gain does.
    """
    share = np.sqrt(_SMALL_CLASS / np.maximum(patients.per_class, _SMALL_CLASS))
    widened = {}
    for name in metrics.keys() - _CALIBRATION:
        source = "sensitivity" if name in _WITH_SENSITIVITY else name
        better_end, own = floors[source][0 if name == "brier" else 1], metrics[name]
        reached = own.value + defined_mean(share * (better_end - values[source]))
        widened[name] = enclosing(own.value, own.low, own.high, np.minimum(reached, 1))
    return widened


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
    values: Statistics, centre: Statistics, patients: Patients, prevalence: float | None, is_frozen: bool
) -> Statistics:
    """For each figure, ends x scored classes."""
    scored, confusion = scored_classes(patients.width), centre["confusion"]
    of_rate = wilson if is_frozen else agresti_coull
    cases, controls = patients.per_class[scored], patients.per_rest[scored]
    tp, fn, fp, tn = _cells(confusion)
    found = of_rate(values["sensitivity"], cases) * (tp + fn)
    cleared = of_rate(values["specificity"], controls) * (tn + fp)
    moved = [[each, tp + fn - each, fp, tn] for each in found]
    moved += [[tp, fn, fp + tn - each, each] for each in cleared]
    floors = {name: np.full((2, len(scored)), np.nan) for name in values}
    # How far either interval moves a figure is squared and added, as Newcombe does for a difference.
    for name, reached in _rates(np.array(moved).transpose(1, 0, 2), prevalence).items():
        moves = np.nan_to_num(reached - values[name])
        down, up = (np.linalg.norm(side, axis=0) for side in (moves.clip(max=0), moves.clip(min=0)))
        floors[name] = (values[name] + [-down, up]).clip(-1 if name == "mcc" else 0, 1)
    floors["auc"] = newcombe(values["auc"], cases, controls)
    floors["average_precision"] = wilson(values["average_precision"], cases)
    floors["accuracy"] = wilson(values["accuracy"], len(patients))
    floors["brier"] = _brier_interval(values["brier"], (tp + fn) / confusion.sum(), len(patients))
    if "slope_score" in centre and not is_frozen:
        reach = ratio(Z, np.sqrt(centre["slope_score"][:, 1] * len(patients))) * [[-1], [1]]
        floors["calibration_slope"] = (values["calibration_slope"] + reach).clip(-STEEPEST, STEEPEST)
    if not prevalence:
        per_sample = len(patients) / confusion.sum()
        floors["ppv"] = wilson(values["ppv"], (tp + fp) * per_sample)
        floors["npv"] = wilson(values["npv"], (tn + fn) * per_sample)
    return floors


def _brier_interval(brier: FloatArray, share: FloatArray, patients: int) -> FloatArray:
    """A score interval. Draws vary too little where the model knows next to nothing, or never errs.

    If one risk for all has the score U, a calibrated model's squared errors have a mean B and a variance
    of about B (1 - B / U). So B / U varies as a share of `patients` times U does.
    """
    uninformed = np.where((share > 0) & (share < 1), share * (1 - share), np.nan)
    worst = np.maximum(uninformed, brier)
    return worst * wilson(brier / worst, patients * uninformed)


def _confusion(centre: FloatArray, draws: FloatArray, patients: Patients) -> list[list[Estimate]]:
    sizes = patients.table.sum(axis=0)[:, None]
    ends = percentiles(ratio(draws, draws.sum(axis=-1, keepdims=True))) * sizes
    floors = wilson(ratio(centre, sizes), patients.per_class[:, None]) * sizes
    span = range(patients.width)
    return [[enclosing(centre[i, j], ends[:, i, j], floors[:, i, j]) for j in span] for i in span]
