"""The AUC of one set of scores under many weightings at once: sorted once, then a single pass."""

import numba
import numpy as np

from aliquot.evidence.intervals import (
    Estimate,
    bounds_of_mean,
    defined_mean,
    enclosing,
    newcombe,
    percentiles,
)
from aliquot.evidence.patients import Counts, Patients
from aliquot.targets.classes.output import scored_classes
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray


def weighted_auc(probabilities: FloatArray, labels: IntArray, units: IntArray, weights: Counts) -> FloatArray:
    """The AUC under each column of `weights` (units x weightings), where `units` names each sample's row.

    `probabilities` is repeats x samples x classes. The AUC is pooled within a repeat, and averaged over
    the repeats and over the classes against the rest, as far as a weighting holds them.
    """
    weights = np.ascontiguousarray(weights)
    aucs = []
    for repeat in probabilities:
        for position in scored_classes(repeat.shape[1]):
            order = np.argsort(repeat[:, position])
            aucs.append(_sweep(repeat[order, position], labels[order] == position, units[order], weights))
    return defined_mean(np.array(aucs))


def pooled_auc(probabilities: FloatArray, labels: IntArray) -> float:
    """The AUC with every sample counted once."""
    return float(weighted_auc(probabilities, labels, np.zeros_like(labels), np.ones((1, 1), np.uint8))[0])


def auc_with_interval(probabilities: FloatArray, patients: Patients, seed: int) -> Estimate:
    """The pooled AUC of scores that were not chosen among others."""
    counts = patients.bootstrap(1000, seed, leave_out=False)
    draws = weighted_auc(probabilities, patients.labels, patients.groups, counts.T)
    return auc_estimate(pooled_auc(probabilities, patients.labels), draws, patients)


def auc_estimate(auc: float, draws: FloatArray, patients: Patients) -> Estimate:
    """Percentiles, widened to hold Newcombe's interval: alone, they are too narrow near an AUC of 1."""
    scored = scored_classes(patients.width)
    each = np.where(patients.per_class[scored] > 0, auc, np.nan)
    ends = newcombe(each, patients.per_class[scored], patients.per_rest[scored])
    return enclosing(auc, percentiles(draws), bounds_of_mean(each, ends))


def descending_auc(scores: FloatArray, is_case: BoolArray) -> float:
    """Of scores that are sorted from the highest down."""
    return 1 - float(_sweep(scores, is_case, np.zeros(len(scores), np.int64), np.ones((1, 1), np.uint8))[0])


@numba.njit(cache=True, error_model="numpy")
def _sweep(scores: FloatArray, is_case: BoolArray, units: IntArray, weights: Counts) -> FloatArray:
    """Go up the sorted scores. The inner loops run over the weightings, so the compiler vectorises them."""
    width = weights.shape[1]
    won, cases, halves = np.zeros(width), np.zeros(width), np.zeros(width)
    start = 0
    while start < len(scores):
        stop = start + 1
        while stop < len(scores) and scores[stop] == scores[start]:
            stop += 1
        # A control counts half before the cases that it ties with, and the other half after them.
        for turn in range(3):
            for row in range(start, stop):
                if is_case[row] != (turn == 1):
                    continue
                weight = weights[units[row]]
                if turn == 1:
                    for column in range(width):
                        won[column] += weight[column] * halves[column]
                        cases[column] += weight[column]
                else:
                    for column in range(width):
                        halves[column] += weight[column]
        start = stop
    for column in range(width):
        won[column] /= cases[column] * halves[column]
    return won
