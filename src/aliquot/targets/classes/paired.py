"""How one frozen model's figures differ from another's, on the same patients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from aliquot.evidence.intervals import Estimate, defined_mean, enclosing, percentiles, ratio
from aliquot.evidence.patients import Patients, drawn
from aliquot.targets.classes.assessment import compared_keys
from aliquot.targets.classes.statistics import call_statistics
from aliquot_scorer.arrays import FloatArray, IntArray

DRAWS = 1000
_ROUNDING = 1e-6  # of log odds


class FrozenScores(NamedTuple):
    probabilities: FloatArray  # samples x classes
    threshold: float | FloatArray | None  # out of sample, each sample may have its own


def paired_changes(
    first: FrozenScores, second: FrozenScores, labels: IntArray, groups: ArrayLike, classes: Sequence[str]
) -> dict[str, Estimate]:
    """The first's figures less the second's, by the keys of `metrics.json`. Undefined ones are left out."""
    patients = Patients.of(labels, groups, len(classes))

    def changes(rows: IntArray) -> FloatArray:
        return _figures(first, labels, rows) - _figures(second, labels, rows)

    values = changes(np.arange(len(labels)))
    counts = patients.bootstrap(DRAWS, 0, leave_out=False)
    bounds = percentiles(np.array([changes(patients.rows_of(drawn(each))) for each in counts]))
    return {
        name: enclosing(value, ends)
        for name, value, ends in zip(compared_keys(classes), values, bounds.T, strict=True)
        if not np.isnan(value)
    }


def rank_alike(first: FloatArray, second: FloatArray) -> bool:
    """Whether the odds of each class order the samples alike, as under two calibrations of one model."""
    logs = np.log(np.maximum([first, second], np.finfo(float).tiny))
    odds = (logs[..., 1:] - logs[..., :1]).transpose(2, 0, 1)
    return all((np.diff(own[np.lexsort((own, other))]) > -_ROUNDING).all() for own, other in odds)


def _figures(answers: FrozenScores, labels: IntArray, rows: IntArray) -> FloatArray:
    probabilities, threshold = answers
    own = threshold[rows] if isinstance(threshold, np.ndarray) else threshold
    statistics = call_statistics(probabilities[None, rows], labels[rows], own, curves=False)
    confusion = statistics["confusion"]
    right, cases = confusion.diagonal(), confusion.sum(axis=1)
    found = ratio(right, cases)
    spared = 1 - ratio(confusion.sum(axis=0) - right, cases.sum() - cases)
    overall = [defined_mean(statistics["auc"]), found.mean()]
    if len(confusion) == 2:
        return np.hstack([*overall, found[1], spared[1]])
    return np.hstack([*overall, found.mean(), spared.mean(), found, spared])
