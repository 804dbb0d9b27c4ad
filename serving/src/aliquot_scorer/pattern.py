"""Whether a sample's values go together as they do in training, although each may be in its range."""

import math
from functools import cached_property
from operator import mul, sub
from typing import Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.subspace import MOST_AXES, Subspace, has_enough
from aliquot_scorer.summaries import rounded

_MOST_COLUMNS = 500  # of a wider matrix, evenly spaced ones show the pattern
_FEWEST_COLUMNS = 4
_SHORT_ROW = 100
_FURTHEST = 4.0  # standard deviations; one wild value is for its column's range to judge
_MARGIN = 1.5  # an unusual patient is no fault


class Pattern(msgspec.Struct, frozen=True, dict=True):
    stride: int
    means: list[float]
    weights: list[float]  # one over the standard deviation; 0 for a category
    subspace: Subspace

    @classmethod
    def fit(cls, matrix: FloatArray, columns: Columns, patients: IntArray) -> Self | None:
        """`matrix` must be `shareable`."""
        stride = -(-matrix.shape[1] // _MOST_COLUMNS)
        values = np.ma.masked_invalid(matrix[:, ::stride])
        means, spreads = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
        varies = (spreads > 1e-9 * np.abs(means)) & ~columns.categorical[::stride]
        if varies.sum() < _FEWEST_COLUMNS or not has_enough(patients):
            return None
        weights = np.divide(1, spreads, out=np.zeros_like(spreads), where=varies)
        bare = cls(stride, rounded(means), rounded(weights), Subspace([], []))
        axes = min(MOST_AXES, int(varies.sum()) // 3)
        subspace = Subspace.fit(bare._standardised(matrix), patients, axes, _MARGIN)
        return msgspec.structs.replace(bare, subspace=subspace)

    @cached_property
    def _scales(self) -> tuple[FloatArray, FloatArray]:
        return np.array(self.means), np.array(self.weights)

    def _standardised(self, matrix: FloatArray) -> FloatArray:
        means, weights = self._scales
        with np.errstate(over="ignore", invalid="ignore"):
            scores = matrix[:, :: self.stride] - means
            scores *= weights
        scores[np.isnan(scores)] = 0
        return scores.clip(-_FURTHEST, _FURTHEST, out=scores)

    @cached_property
    def _weighted_centre(self) -> list[float]:
        return (np.multiply(*self._scales) + self.subspace.centre).tolist()

    @cached_property
    def _projection(self) -> tuple[FloatArray, list[float]]:
        """A row's departures are its product with the matrix, plus those of a row of zeros."""
        width = len(self.means)
        of_zeros = self.subspace.departures(np.zeros((1, width)))[0]
        return (self.subspace.departures(np.eye(width)) - of_zeros).T.copy(), (-of_zeros).tolist()

    def _is_near(self, row: list[float]) -> bool:
        """Whether it surely passes, which plain Python has sooner for one row. One with a gap never does."""
        radius = math.sqrt(0.999 * self.subspace.limit)
        # A residual is at most the distance from the centre.
        if math.dist(list(map(mul, row, self.weights)), self._weighted_centre) < radius:
            return True
        low, high = -_FURTHEST, _FURTHEST
        scores = map(mul, map(sub, row, self.means), self.weights)
        projection, origin = self._projection
        clipped = [low if each < low else high if each > high else each for each in scores]
        return math.dist(projection.dot(clipped).tolist(), origin) < radius

    def reasons(self, matrix: FloatArray, columns: Columns, advice: str) -> dict[int, str]:
        if len(matrix) == 1 and matrix.size <= _SHORT_ROW and self._is_near(matrix.tolist()[0]):
            return {}
        return {
            row: "its values do not go together as in training, least of all "
            f"{columns.title(columns.names[column * self.stride])!r}: {advice}"
            for row, column in zip(*self.subspace.beyond(self._standardised(matrix)), strict=True)
        }
