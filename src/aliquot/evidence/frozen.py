"""Estimates for a model that is frozen: it saw none of these patients, and nothing is chosen on them."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from aliquot.evidence.assessment import Estimate, Evidence, Performance
from aliquot.evidence.examiner import Examiner, Marks, affordable_draws
from aliquot.evidence.intervals import delong, enclosing, newcombe
from aliquot.evidence.patients import Patients, drawn
from aliquot.evidence.performance import performance
from aliquot.evidence.tally import Tally, stack, tally_calls
from aliquot_scorer.arrays import FloatArray, IntArray, StrArray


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
    examiner = Examiner(patients, classes, subgroups or {}, prevalence if len(classes) == 2 else None)

    def mark(who: IntArray) -> Marks:
        return examiner.mark(who, probabilities[None, patients.rows_of(who)], threshold, cutoffs)

    counts = patients.bootstrap(affordable_draws(patients), seed, leave_out=False)
    evidence = examiner.evidence([mark(drawn(each)) for each in counts], mark(np.arange(len(patients))))
    if len(classes) == 2 and len(patients) == len(labels) and patients.per_class.min() > 1:
        auc = delong(probabilities[:, 1], labels == 1)
        auc = enclosing(auc.value, auc.low, auc.high, newcombe(auc.value, *patients.per_class))
        return with_auc(evidence, auc)
    return evidence


def frozen_performance(
    probabilities: FloatArray,
    threshold: float | FloatArray | None,
    patients: Patients,
    classes: Sequence[str],
    seed: int,
) -> Performance:
    """Only the figures of `Evidence.overall` that need no fit. Each sample may have its own threshold."""

    def tally(rows: IntArray) -> Tally:
        own = threshold[rows] if isinstance(threshold, np.ndarray) else threshold
        return tally_calls(probabilities[None, rows], patients.labels[rows], own, curves=False)

    counts = patients.bootstrap(affordable_draws(patients), seed, leave_out=False)
    draws = stack(tally(patients.rows_of(drawn(each))) for each in counts)
    return performance(draws, tally(np.arange(len(probabilities))), patients, classes, None)


def with_auc(evidence: Evidence, auc: Estimate) -> Evidence:
    """The same evidence with a better estimate of the overall AUC."""
    overall = evidence.overall
    by_class = overall.by_class
    if len(by_class) == 1:
        by_class = {name: metrics | {"auc": auc} for name, metrics in by_class.items()}
    return replace(
        evidence, overall=replace(overall, metrics=overall.metrics | {"auc": auc}, by_class=by_class)
    )
