"""How recent inputs and scores compare with training, from counts in bins."""

import math
from functools import cached_property
from typing import Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import column_quantiles, rounded, shareable

MOST_WATCHED = 200
FEWEST_SAMPLES = 30
_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9)
_FALSE_ALARMS = 0.01
_LEAST_DISTANCE = 0.15


class Shift(msgspec.Struct):
    name: str
    distance: float  # the largest difference in the share of samples below a bin's edge, or with a gap
    drifted: bool


class Reference(msgspec.Struct, frozen=True, dict=True):
    """The training distribution of some inputs, followed by that of each score."""

    patients: int
    watched: list[int]  # positions among the inputs
    edges: list[list[float]]
    counts: list[list[int]]  # in one bin more than the edges, and in one for gaps

    @classmethod
    def fit(cls, matrix: FloatArray, scores: FloatArray, groups: IntArray) -> Self:
        """`scores` are calibrated and out of fold: a model is surer of rows that it has seen."""
        watched = np.linspace(0, matrix.shape[1] - 1, min(matrix.shape[1], MOST_WATCHED)).round().astype(int)
        values = np.hstack([matrix[:, watched], scores])
        edges = rounded(np.nan_to_num(column_quantiles(shareable(values, groups), _EDGES)).T)
        counts = _binned(values, _tops(np.array(edges)))
        return cls(len(np.unique(groups)), watched.tolist(), edges, counts.tolist())

    @cached_property
    def _tops(self) -> FloatArray:
        return _tops(np.array(self.edges))

    def binned(self, values: FloatArray) -> IntArray:
        """Count rows of watched inputs and scores. Counts of several workers can be added."""
        return _binned(values, self._tops)

    def shifts(self, counts: IntArray, names: list[str]) -> list[Shift]:
        """A two-sample Kolmogorov-Smirnov test at the edges, with Bonferroni's correction."""
        samples = int(counts[0].sum())
        if samples < FEWEST_SAMPLES:
            return []
        distances, limit = self._compared(counts.cumsum(axis=1)[:, :-1] / samples, samples)
        return [
            Shift(name, round(distance, 4), distance > limit)
            for name, distance in zip(names, distances.tolist(), strict=True)
        ]

    def drifted_inputs(self, matrix: FloatArray, patients: float) -> list[int]:
        """The same test of prepared rows, which are of so many patients. The furthest input comes first."""
        by_column = matrix.T.copy() if matrix.shape[1] == len(self.watched) else matrix.T[self.watched]
        shares = _at_most(by_column, self._tops[: len(by_column)]) / len(matrix)
        distances, limit = self._compared(shares, patients)
        found = distances.tolist()
        drifted = [at for at, distance in enumerate(found) if distance > limit]
        return [self.watched[at] for at in sorted(drifted, key=lambda at: -found[at])]

    @cached_property
    def _shares(self) -> FloatArray:
        return np.cumsum(self.counts, axis=1)[:, :-1] / sum(self.counts[0])

    def _compared(self, shares: FloatArray, patients: float) -> tuple[FloatArray, float]:
        """`shares` are those of the values in each bin or before it."""
        size = patients * self.patients / (patients + self.patients)
        limit = max(math.sqrt(math.log(2 * len(shares) / _FALSE_ALARMS) / (2 * size)), _LEAST_DISTANCE)
        return np.abs(shares - self._shares[: len(shares)]).max(axis=1), limit


def _tops(edges: FloatArray) -> FloatArray:
    """Columns x bins x 1: where each bin ends, but that of the gaps."""
    return np.hstack([edges, np.full((len(edges), 1), np.inf)])[:, :, None]


def _at_most(by_column: FloatArray, tops: FloatArray) -> IntArray:
    """Columns x bins: how many values lie in each bin or before it. NumPy is quickest along a long axis."""
    return np.bitwise_count(np.packbits(by_column[:, None] <= tops, axis=2)).sum(axis=2, dtype=np.int64)


def _binned(values: FloatArray, tops: FloatArray) -> IntArray:
    return np.diff(_at_most(values.T.copy(), tops), prepend=0, append=len(values))
