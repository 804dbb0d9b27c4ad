"""Which columns differ between two sets of samples, with the patient as the unit of evidence."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

_BLOCK = 256  # columns tested at a time, which bounds the memory


class Differences(NamedTuple):
    """One entry per column. Where a side has under two patients with a value, the p-value is 1."""

    difference: FloatArray  # second minus first; of log2 intensities, the log2 fold change
    p_value: FloatArray
    error: FloatArray  # the difference's standard error
    freedom: FloatArray  # of its t distribution; NaN where it was not tested


def differences(matrix: FloatArray, first: BoolArray, second: BoolArray, groups: IntArray) -> Differences:
    """A two-sided t-test on each patient's mean in either set of rows. Gaps are left out.

    The variance adds up each patient's pull on the difference, so patients in both sets count once.
    If none is, this is Welch's test; if all are, the paired t-test.
    """
    either = first | second
    patients = np.unique(groups[either], return_inverse=True)[1]
    tests = [
        _test(matrix[either, start : start + _BLOCK], first[either], second[either], patients)
        for start in range(0, matrix.shape[1], _BLOCK)
    ]
    return Differences(*np.hstack(tests))


def _test(matrix: FloatArray, first: BoolArray, second: BoolArray, patients: IntArray) -> Differences:
    sides = [_Side.of(matrix[rows], patients[rows], patients.max() + 1) for rows in (first, second)]
    one, two = sides
    difference = two.mean - one.mean
    pulls = np.square(two.pulls - one.pulls)
    strata = [one.seen & ~two.seen, two.seen & ~one.seen, one.seen & two.seen]
    variances = np.array([pulls.sum(axis=0, where=stratum) for stratum in strata])
    freedoms = np.array([np.maximum(stratum.sum(axis=0) - 1, 1) for stratum in strata])
    variance = variances.sum(axis=0)
    # Rounding must not make a constant column significant.
    noise = 1e-12 * np.maximum(np.abs(one.mean), np.abs(two.mean))
    testable = (one.seen.sum(axis=0) > 1) & (two.seen.sum(axis=0) > 1) & (np.abs(difference) > noise)
    with np.errstate(divide="ignore", invalid="ignore"):
        satterthwaite = 1 / (np.square(variances / variance) / freedoms).sum(axis=0)
        p_value = 2 * stdtr(np.nan_to_num(satterthwaite, nan=1), -np.abs(difference) / np.sqrt(variance))
    return Differences(
        difference,
        np.where(testable, p_value, 1.0),
        np.sqrt(variance),
        np.where(testable, satterthwaite, np.nan),
    )


class _Side(NamedTuple):
    mean: FloatArray
    seen: BoolArray  # patients x columns
    pulls: FloatArray  # patients x columns; their squares sum to the variance of the mean

    @classmethod
    def of(cls, matrix: FloatArray, patients: IntArray, size: int) -> "_Side":
        rows = len(patients)
        summing = csr_array((np.ones(rows), (patients, np.arange(rows))), shape=(size, rows))
        present = ~np.isnan(matrix)
        counts = summing @ present.astype(np.float64)
        values = summing @ np.where(present, matrix, 0) / np.maximum(counts, 1)
        seen = counts > 0
        n = seen.sum(axis=0)
        mean = np.divide(values.sum(axis=0), n, out=np.full(len(n), np.nan), where=n > 0)
        return cls(mean, seen, np.where(seen, values - mean, 0) / np.sqrt(np.maximum(n * (n - 1), 1)))
