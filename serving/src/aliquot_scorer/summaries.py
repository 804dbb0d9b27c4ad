"""Column summaries that are quick on wide matrices and short in a manifest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

FEWEST_PATIENTS = 5  # behind any level, range or quantile that leaves a study
USUAL = 0.985  # the quantile of held-out scores from which a limit starts
_FOLDS = 5


def held_out_masks(groups: IntArray) -> list[BoolArray]:
    """The rows of each fold of patients, on which the limits of a check are set."""
    patients = np.unique(groups, return_inverse=True)[1]
    return [patients % _FOLDS == fold for fold in range(min(_FOLDS, patients.max() + 1))]


def patients_with(mask: BoolArray, groups: IntArray) -> IntArray:
    """For each column, how many patients have a row that is true there. `groups` is each row's patient."""
    order = np.argsort(groups, kind="stable")
    starts = np.unique(groups[order], return_index=True)[1]
    by_patient = mask if len(starts) == len(mask) else np.logical_or.reduceat(mask[order], starts, axis=0)
    return by_patient.sum(axis=0)


def shareable(matrix: FloatArray, groups: IntArray) -> FloatArray:
    """The matrix to take stored summaries from, without what would give away a few patients' values.

    A column that too few have a value in is emptied. One in which too few differ from the rest is levelled.
    """
    present, median = ~np.isnan(matrix), column_quantiles(matrix, [0.5])[0]
    is_level = patients_with(present & (matrix != median), groups) < FEWEST_PATIENTS
    median[patients_with(matrix == median, groups) < FEWEST_PATIENTS] = np.nan
    # Of five different values, four differ from the median, and none stands out.
    is_level &= ~np.isnan(median) | (patients_with(present, groups) < FEWEST_PATIENTS)
    return np.where(present & is_level, median, matrix)


def column_quantiles(matrix: FloatArray, shares: Sequence[float]) -> FloatArray:
    """Shares x columns, ignoring gaps. `np.nanquantile` gives the same, in a Python loop over columns."""
    ordered = np.sort(np.vstack([matrix, np.full(matrix.shape[1], np.nan)]), axis=0)
    positions = np.outer(shares, np.maximum(np.count_nonzero(~np.isnan(matrix), axis=0) - 1, 0))
    below, above = (
        np.take_along_axis(ordered, side(positions).astype(int), 0) for side in (np.floor, np.ceil)
    )
    return below + (above - below) * (positions % 1)


def rounded(values: ArrayLike) -> Any:
    """Nested lists of six significant digits, which also hides the last bits that differ between machines."""
    if not np.ndim(values):
        return rounded(np.reshape(values, 1))[0]
    array = np.asarray(values, dtype=np.float64)
    digits = 5 - np.floor(np.log10(np.abs(array), out=np.zeros_like(array), where=array != 0))
    power = 10.0 ** np.minimum(np.abs(digits), 300)
    small = digits >= 0
    scaled = np.round(np.divide(array, power, where=~small, out=array * np.where(small, power, 1)))
    return np.divide(scaled, power, where=small, out=scaled * np.where(small, 1, power)).tolist()
