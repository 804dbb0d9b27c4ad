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
_BINS = len(_EDGES) + 2  # one more than the edges, and one for gaps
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
    counts: list[list[int]]

    @classmethod
    def fit(cls, matrix: FloatArray, scores: FloatArray, groups: IntArray) -> Self:
        """`scores` are calibrated and out of fold: a model is surer of rows that it has seen."""
        watched = np.linspace(0, matrix.shape[1] - 1, min(matrix.shape[1], MOST_WATCHED)).round().astype(int)
        values = np.hstack([matrix[:, watched], scores])
        edges = rounded(np.nan_to_num(column_quantiles(shareable(values, groups), _EDGES)).T)
        return cls(len(np.unique(groups)), watched.tolist(), edges, _binned(values, np.array(edges)).tolist())

    @cached_property
    def _edges(self) -> FloatArray:
        return np.array(self.edges)

    def binned(self, values: FloatArray) -> IntArray:
        """Count rows of watched inputs and scores. Counts of several workers can be added."""
        return _binned(values, self._edges)

    def shifts(self, counts: IntArray, names: list[str]) -> list[Shift]:
        """A two-sample Kolmogorov-Smirnov test at the edges, with Bonferroni's correction."""
        samples = int(counts[0].sum())
        if samples < FEWEST_SAMPLES:
            return []
        distances, limit = self._compared(counts, samples)
        return [
            Shift(name, round(distance, 4), distance > limit)
            for name, distance in zip(names, distances.tolist(), strict=True)
        ]

    def drifted_inputs(self, matrix: FloatArray, patients: float) -> list[int]:
        """The same test of prepared rows, which are of so many patients. The furthest input comes first."""
        counts = _binned(matrix[:, self.watched], self._edges[: len(self.watched)])
        distances, limit = self._compared(counts, patients)
        return [self.watched[at] for at in np.argsort(-distances, kind="stable")[: (distances > limit).sum()]]

    @cached_property
    def _shares(self) -> FloatArray:
        return np.array(self.counts) / sum(self.counts[0])

    def _compared(self, counts: IntArray, patients: float) -> tuple[FloatArray, float]:
        difference = counts / counts[0].sum() - self._shares[: len(counts)]
        size = patients * self.patients / (patients + self.patients)
        limit = max(math.sqrt(math.log(2 * len(counts) / _FALSE_ALARMS) / (2 * size)), _LEAST_DISTANCE)
        return np.abs(difference.cumsum(axis=1)).max(axis=1), limit


def _binned(values: FloatArray, edges: FloatArray) -> IntArray:
    bins = np.where(np.isnan(values), _BINS - 1, sum(values > edge for edge in edges.T))
    cells = bins + _BINS * np.arange(len(edges))
    return np.bincount(cells.ravel(), minlength=_BINS * len(edges)).reshape(-1, _BINS)
