"""The background that SHAP compares a sample with. It ships with the model, so it is a summary."""

import numpy as np

from aliquot.evidence.intervals import defined_mean
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.summaries import FEWEST_PATIENTS, shareable

MOST_ROWS = 16


def shipped_background(matrix: FloatArray, columns: Columns, seed: int, groups: IntArray) -> FloatArray:
    """`summarise`, with enough patients behind every value. `groups` is each row's patient.

    A slice of too few, as of one patient's replicates, gives its column's mean; a column of too few gives 0.
    """
    matrix = shareable(matrix, groups)
    order = np.argsort(matrix, axis=0, kind="stable")
    ordered = np.take_along_axis(matrix, order, axis=0)
    mean = defined_mean(matrix)
    slices = _slices(ordered, columns, _rows(matrix))
    for values, rows in zip(slices, np.array_split(np.arange(len(matrix)), len(slices)), strict=True):
        owners = np.sort(np.where(np.isnan(ordered[rows]), -1, groups[order[rows]]), axis=0)
        is_narrow = np.count_nonzero(np.diff(owners, axis=0, prepend=-1), axis=0) < FEWEST_PATIENTS
        np.copyto(values, mean, where=is_narrow & ~columns.categorical & ~np.isnan(values))
    slices[:, np.isnan(mean)] = 0
    return _dealt(slices, matrix, seed)


def summarise(matrix: FloatArray, columns: Columns, seed: int, rows: int | None = None) -> FloatArray:
    """Made-up rows with each column's distribution, and roughly the correlations between columns.

    Each column is sorted and cut into equal slices, one for each row: a number's slice gives its mean, and a
    category's its middle level. The slices are dealt out in the order of the column's means over random
    groups of samples, which are correlated as the samples are. No row is copied from a sample.
    """
    return _dealt(_slices(np.sort(matrix, axis=0), columns, rows or _rows(matrix)), matrix, seed)


def _rows(matrix: FloatArray) -> int:
    return int(np.clip(len(matrix) // FEWEST_PATIENTS, 1, MOST_ROWS))


def _slices(ordered: FloatArray, columns: Columns, rows: int) -> FloatArray:
    slices = []
    for part in np.array_split(ordered, rows):  # gaps sort last
        middle = part[len(part) // 2]
        slices.append(np.where(columns.categorical | np.isnan(middle), middle, defined_mean(part)))
    return np.array(slices)


def _dealt(slices: FloatArray, matrix: FloatArray, seed: int) -> FloatArray:
    groups = np.array_split(np.random.default_rng(seed).permutation(len(matrix)), len(slices))
    order = np.argsort([defined_mean(matrix[group]) for group in groups], axis=0, kind="stable")
    summary = np.empty_like(slices)
    np.put_along_axis(summary, order, slices, axis=0)
    return summary
