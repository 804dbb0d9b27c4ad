"""Estimates for a model that is frozen: it saw none of these patients, and nothing is chosen on them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from aliquot.evidence.intervals import Estimate, delong, enclosing, newcombe
from aliquot.evidence.patients import Patients, drawn
from aliquot.evidence.statuses import Statuses
from aliquot.targets.base import HeldOut
from aliquot.targets.classes.assessment import Evidence, Performance, class_key, flat_metrics
from aliquot.targets.classes.evaluator import Evaluation, Evaluator, affordable_draws
from aliquot.targets.classes.performance import performance
from aliquot.targets.classes.rule import Rule
from aliquot.targets.classes.statistics import Statistics, call_statistics, stack
from aliquot.targets.recalibration import Metrics, Observed
from aliquot_scorer.arrays import FloatArray, IntArray, StrArray
from aliquot_scorer.targets.classes import ClassRule

if TYPE_CHECKING:
    from aliquot.study.settings import Decision


def assess_frozen(
    probabilities: FloatArray,
    labels: IntArray,
    groups: ArrayLike,
    classes: Sequence[str],
    threshold: float | None,
    cutoffs: Sequence[float] | None = None,
    subgroups: Mapping[str, StrArray] | None = None,
    prevalence: float | None = None,
    seed: int = 0,
) -> Evidence:
    """Everything about calibrated probabilities (samples x classes). The cohort may lack classes.

    With one sample per patient, the intervals of shares are Wilson's, and that of the AUC holds DeLong's.
    """
    patients = Patients.of(labels, groups, len(classes))
    evaluator = Evaluator(patients, classes, subgroups or {}, prevalence if len(classes) == 2 else None)

    def evaluate(who: IntArray) -> Evaluation:
        return evaluator.evaluate(who, probabilities[None, patients.rows_of(who)], threshold, cutoffs)

    counts = patients.bootstrap(affordable_draws(patients), seed, leave_out=False)
    evidence = evaluator.evidence(
        [evaluate(drawn(each)) for each in counts], evaluate(np.arange(len(patients)))
    )
    if len(classes) == 2 and len(patients) == len(labels) and patients.per_class.min() > 1:
        auc = delong(probabilities[:, 1], labels == 1)
        auc = enclosing(auc.value, auc.low, auc.high, newcombe(auc.value, *patients.per_class))
        return with_auc(evidence, auc)
    return evidence


def frozen_metrics(rule: ClassRule, observed: Observed, prevalence: float | None, seed: int) -> Metrics:
    """Under the keys of `metrics.json`. What the cohort leaves undefined is left out."""
    scores, labels, groups, unfamiliar, _ = observed
    evidence = assess_frozen(
        scores, labels, groups, rule.classes, rule.threshold, rule.cutoffs, None, prevalence, seed
    )
    statuses = Statuses.count(rule, scores, np.flatnonzero(unfamiliar).tolist(), None, groups)
    threshold = {} if rule.threshold is None else {"threshold": rule.threshold}
    return flat_metrics(evidence) | class_rates(evidence.overall) | statuses.metrics() | threshold


def class_rates(performance: Performance) -> dict[str, float]:
    """Of more than two classes, whose means may hide the collapse of one."""
    return {
        class_key(name, rate): figures[rate].value
        for name, figures in performance.by_class.items()
        for rate in ("sensitivity", "specificity")
        if len(performance.by_class) > 2 and rate in figures
    }


def frozen_performance(
    probabilities: FloatArray,
    threshold: float | FloatArray | None,
    patients: Patients,
    classes: Sequence[str],
    seed: int,
) -> Performance:
    """Only the figures of `Evidence.overall` that need no fit. Each sample may have its own threshold."""

    def statistics(rows: IntArray) -> Statistics:
        own = threshold[rows] if isinstance(threshold, np.ndarray) else threshold
        return call_statistics(probabilities[None, rows], patients.labels[rows], own, curves=False)

    counts = patients.bootstrap(affordable_draws(patients), seed, leave_out=False)
    draws = stack(statistics(patients.rows_of(drawn(each))) for each in counts)
    return performance(draws, statistics(np.arange(len(probabilities))), patients, classes, None)


def held_out_performance(
    held_out: HeldOut, parts: Sequence[IntArray], classes: Sequence[str], decision: "Decision", seed: int
) -> list[Performance]:
    """Each split's samples are called by a rule that is fitted to the out-of-fold scores of its others."""
    patients = Patients(held_out.labels, held_out.groups, len(classes))
    probabilities, thresholds = held_out.raw.copy(), np.zeros(len(held_out.raw))
    for train, test in held_out.splits:
        rule = Rule.fit(held_out.out_of_fold, patients, train, decision)
        probabilities[test], thresholds[test] = rule.calibration.apply(probabilities[test]), rule.threshold
    return [
        frozen_performance(
            probabilities[rows],
            thresholds[rows] if len(classes) == 2 else None,
            patients.among(rows),
            classes,
            seed,
        )
        for rows in parts
    ]


def with_auc(evidence: Evidence, auc: Estimate) -> Evidence:
    """The same evidence with a better estimate of the overall AUC."""
    overall = evidence.overall
    by_class = overall.by_class
    if len(by_class) == 1:
        by_class = {name: metrics | {"auc": auc} for name, metrics in by_class.items()}
    return replace(
        evidence, overall=replace(overall, metrics=overall.metrics | {"auc": auc}, by_class=by_class)
    )
