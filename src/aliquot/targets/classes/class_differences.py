"""Which features differ between the classes, each taken alone. This describes a cohort and feeds no model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from scipy.special import fdtrc, stdtr

from aliquot_scorer.arrays import FloatArray, IntArray


def holm(p_values: FloatArray) -> FloatArray:
    """Holm's step-down adjustment along the first axis."""
    order = np.argsort(p_values, axis=0, kind="stable")
    scaled = (np.take_along_axis(p_values, order, axis=0).T * np.arange(len(p_values), 0, -1)).T
    return np.take_along_axis(np.minimum(np.maximum.accumulate(scaled), 1), np.argsort(order, axis=0), axis=0)


def patient_means(matrix: FloatArray, labels: IntArray, groups: IntArray) -> tuple[FloatArray, IntArray]:
    """One row for each patient and class, and its class.

    A patient of several classes gives several rows. They resemble each other, which makes the classes' means
    agree more than independent rows would, so a test on these rows errs towards finding nothing.
    """
    cells, members = np.unique(np.column_stack([groups, labels]), axis=0, return_inverse=True)
    return _means(matrix, members), cells[:, 1]


@dataclass(frozen=True)
class Anova:
    """One-way analysis of variance of every column. A constant column has the score 0 and the p-value 1."""

    counts: IntArray  # rows of each class
    means: FloatArray  # classes x columns
    within: FloatArray  # each column's sum of squares about its class means

    @classmethod
    def of(cls, matrix: FloatArray, labels: IntArray) -> Self:
        matrix = matrix - matrix[0]  # so that a constant column is exactly zero
        means = _means(matrix, labels)
        within = np.square(matrix - means[labels]).sum(axis=0)
        return cls(np.bincount(labels), means, np.maximum(within, 1e-200))

    @cached_property
    def fisher_scores(self) -> FloatArray:
        """The variation between the classes over that within them."""
        overall = self.counts @ self.means / self.counts.sum()
        return self.counts @ np.square(self.means - overall) / self.within

    @property
    def p_values(self) -> FloatArray:
        between = len(self.counts) - 1
        return fdtrc(between, self._freedom, self.fisher_scores * self._freedom / between)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.counts)), 2))

    @property
    def pairwise_p_values(self) -> FloatArray:
        """Pairs x columns: t-tests on the pooled variance, Holm-adjusted over a column's pairs."""
        first, second = np.transpose(self.pairs)
        variances = np.outer(1 / self.counts[first] + 1 / self.counts[second], self.within / self._freedom)
        return holm(
            2 * stdtr(self._freedom, -np.abs(self.means[first] - self.means[second]) / np.sqrt(variances))
        )

    @property
    def _freedom(self) -> int:
        return int(self.counts.sum()) - len(self.counts)


def _means(matrix: FloatArray, members: IntArray) -> FloatArray:
    sums = np.zeros((members.max() + 1, matrix.shape[1]))
    np.add.at(sums, members, matrix)
    return sums / np.bincount(members)[:, None]
