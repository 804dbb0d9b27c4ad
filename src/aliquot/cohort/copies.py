"""Samples with the same values throughout: chance in a table of a few categories, else a copy."""

from collections import defaultdict
from hashlib import blake2b

import numpy as np

from aliquot.cohort.cohort import Cohort, Finding
from aliquot.study.data import Data
from aliquot_scorer.arrays import BoolArray, FloatArray, StrArray
from aliquot_scorer.errors import InputError

_COLUMNS_WEIGHED = 200
_MARGIN_BITS = 20  # columns are correlated, so rows agree far more often than independence predicts


def check_copies(cohort: Cohort, data: Data) -> list[Finding]:
    matrix = next(iter(cohort.views.values())).matrix
    pairs = [
        (rows[0], row)
        for rows in _alike(matrix)
        for row in rows
        if cohort.groups[row] != cohort.groups[rows[0]]
    ]
    if not pairs:
        return []
    is_copy = _is_distinctive(matrix, [row for _, row in pairs])
    first, second = pairs[int(is_copy.argmax())]
    message = (
        f"{len(pairs)} samples have the same values throughout as a sample of another patient, such as "
        f"{str(cohort.ids[second])!r} and {str(cohort.ids[first])!r}."
    )
    if not is_copy.any():
        return [Finding(f"{message} With so few different values, that can be chance.")]
    message += " That is hardly chance, and a copy on both sides of a split flatters the model."
    if is_copy.sum() > len(matrix) / 10 and not data.independent_rows:
        raise InputError(
            f"{data.path}: {message} Remove the copies, give them one patient, or state "
            "`data.independent_rows: true`."
        )
    return [Finding(message, urgent=bool(is_copy.sum() > len(matrix) / 50), notable=True)]


def copies_between(training: FloatArray, other: FloatArray) -> list[tuple[int, int]]:
    """Pairs of a training row and its copy in `other`, where chance cannot explain them."""
    size = len(training)
    pairs = [
        (rows[0], row - size) for rows in _alike(training, other) for row in rows if rows[0] < size <= row
    ]
    # No single row of categories is telling, but a file made of nothing else is.
    is_chance = sum(len(rows) - 1 for rows in _alike(training)) > size / 5
    if len(pairs) == len(other) >= 10 and not is_chance:
        return pairs
    is_copy = _is_distinctive(training, [row for row, _ in pairs])
    return [pair for pair, copied in zip(pairs, is_copy, strict=True) if copied]


def is_telling(matrix: FloatArray, patients: StrArray) -> BoolArray:
    """Whether a new sample with a row's values would be a copy of it. A few markers tell, if few agree."""
    shared = [row for rows in _alike(matrix) if len(set(patients[rows])) > 1 for row in rows]
    if len(shared) > len(matrix) / 100:
        return _is_distinctive(matrix, list(range(len(matrix))))
    return np.ones(len(matrix), dtype=bool)


def _alike(*matrices: FloatArray) -> list[list[int]]:
    rows = defaultdict(list)
    for position, row in enumerate(row for matrix in matrices for row in matrix):
        rows[blake2b(np.where(np.isnan(row), np.inf, row + 0.0).tobytes(), digest_size=16).digest()].append(
            position
        )
    return [group for group in rows.values() if len(group) > 1]


def _is_distinctive(matrix: FloatArray, rows: list[int]) -> BoolArray:
    """Whether a row's values are too rare for any of the cohort's pairs to share them by chance."""
    bits = np.zeros(len(rows))
    for column in matrix.T[:: max(1, matrix.shape[1] // _COLUMNS_WEIGHED)]:
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        bits -= np.log2(counts[codes[rows]] / len(matrix))
    return bits > 2 * np.log2(len(matrix)) + _MARGIN_BITS
