"""Estimates for a model in use, where patients come as they will, and may be very many."""

import math

import numpy as np

from aliquot.evidence.intervals import defined_mean
from aliquot.evidence.patients import Patients
from aliquot.targets.base import Live
from aliquot.targets.classes.assessment import class_key, flat_metrics
from aliquot.targets.classes.evaluator import Evaluation, Evaluator
from aliquot.targets.classes.statistics import stack
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.classes import ClassRule

_DRAWS = 200
_SAMPLES_DRAWN, _FEWEST_DRAWN = 1000, 50  # the latter in patients of the rarest class
_COUNTS = ("confusion", "bins")


def live_figures(
    rule: ClassRule, probabilities: FloatArray, labels: IntArray, groups: IntArray, is_selected: bool
) -> Live:
    patients = Patients.of(labels, groups, len(rule.classes))
    evaluator = Evaluator(patients, rule.classes, {}, None)

    def evaluate(who: IntArray) -> Evaluation:
        rows = patients.rows_of(who)
        return evaluator.evaluate(who, probabilities[None, rows], rule.threshold, rule.cutoffs)

    # Not within classes: their mix is part of what is measured, as in the calibration's intercept.
    rng, count, rarest = (
        np.random.default_rng(0),
        len(patients),
        patients.per_class[patients.per_class > 0].min(),
    )
    size = min(count, math.ceil(count * max(_SAMPLES_DRAWN / len(labels), _FEWEST_DRAWN / rarest)))
    exact, draws = (
        evaluate(np.arange(count)),
        [evaluate(rng.integers(count, size=size)) for _ in range(_DRAWS)],
    )
    evidence = evaluator.evidence(draws if size == count else _narrowed(draws, exact, size / count), exact)
    figures = flat_metrics(evidence)
    if len(rule.classes) > 2:
        figures |= {
            class_key(name, rate): each[rate].value
            for name, each in evidence.overall.by_class.items()
            for rate in ("sensitivity", "specificity")
            if rate in each
        }
    withheld = {key for key in figures if is_selected and not key.startswith(_unbiased(rule))}
    figures = {key: value for key, value in figures.items() if key not in withheld}
    if rule.threshold is not None:
        figures["threshold"] = rule.threshold
    curves = {name: each.calibration for name, each in evidence.curves.items()}
    return Live(figures, withheld, evidence.overall.class_patients, curves)


def _unbiased(rule: ClassRule) -> tuple[str, ...]:
    """What is conditional on the answer. Of more than two classes, the NPV mixes several calls."""
    return "samples", "patients", "calibration_", "ppv", *["npv"] * (len(rule.classes) == 2)


def _narrowed(draws: list[Evaluation], exact: Evaluation, share: float) -> list[Evaluation]:
    """Draws of a share of the patients, made to vary as draws of all would: the m out of n bootstrap."""
    for part, statistics in exact.items():
        for name, values in stack(each[part] for each in draws).items():
            scale = math.sqrt(share) / (share if name in _COUNTS else 1)
            moved = statistics[name] + scale * (values - defined_mean(values))
            for each, value in zip(draws, moved, strict=True):
                each[part][name] = value
    return draws
