"""Covariates pass none of a candidate's steps. They are encoded apart, and rejoin before its model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot.features.impute import Imputer
from aliquot.features.one_hot import OneHot
from aliquot.features.scale import Standardiser
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import COVARIATES, Columns

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

_LIGHTER = 4.0


@dataclass(frozen=True)
class Covariates:
    positions: IntArray  # among the view's columns
    steps: tuple[Imputer, Standardiser, OneHot]
    encoded: Columns
    copies: int = 1
    weight: float = 1.0

    @classmethod
    def of(cls, matrix: FloatArray, columns: Columns, positions: IntArray) -> Self:
        steps, own = (Imputer(), Standardiser(squash=True), OneHot()), columns.take(positions)
        rows = matrix[:, positions]
        for step in steps:
            rows = step.fit(rows, columns=own).transform(rows)
        return cls(positions, steps, steps[-1].columns_out(own))

    def beside(self, others: FloatArray, samples_columns: bool) -> Self:
        """So that these columns cannot drown them.

        They are scaled up to the others' total variance, which lightens a ridge penalty on them and gives
        them half of any distance. A model that tries a sample of the columns at each split gets copies.
        """
        width = others.shape[1]
        if samples_columns:
            copies = min(np.sqrt(width), width / len(self.encoded.names))
            return replace(self, copies=int(np.ceil(copies)))
        variance = float(np.ma.masked_invalid(others).var(axis=0).filled(0).sum())
        return replace(self, weight=float(np.sqrt(variance / min(width, len(self.positions)))) or 1.0)

    @property
    def columns(self) -> Columns:
        return self.encoded.take(self._sources)

    def transform(self, matrix: FloatArray) -> FloatArray:
        """From rows of the view."""
        rows = matrix[:, self.positions]
        for step in self.steps:
            rows = step.transform(rows)
        return self.weighted(rows)

    def weighted(self, encoded: FloatArray) -> FloatArray:
        return encoded[:, self._sources] * self.weight

    def to_onnx(self, graph: "Graph", x: str) -> str:
        x = graph.take(x, self.positions)
        for step in self.steps:
            x = step.to_onnx(graph, x)
        return graph.op("Mul", graph.take(x, self._sources), self.weight)

    @property
    def _sources(self) -> IntArray:
        return np.tile(np.arange(len(self.encoded.names)), self.copies)


def penalty_divisors(columns: Columns | None, width: int) -> FloatArray:
    """For a model that standardises its inputs, and so undoes the covariates' weight."""
    if columns is None or len(set(columns.blocks or ())) < 2:
        return np.ones(width)
    return np.where(np.array(columns.blocks) == COVARIATES, _LIGHTER, 1.0)


def unexplained(matrix: FloatArray, covariates: FloatArray | None) -> FloatArray:
    """The columns less what the covariates predict of them: a selector then ranks them by what they add."""
    if covariates is None:
        return matrix
    centred = covariates - covariates.mean(axis=0)
    return matrix - centred @ np.linalg.lstsq(centred, matrix, rcond=1e-8)[0]
