"""A pipeline's first step in a study of blocks: take its blocks' columns, and stand in for absent ones."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.summaries import column_quantiles

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


@dataclass(frozen=True)
class BlockColumns:
    """An absent block gets the training medians. As gaps, it might be read as values too low to detect."""

    taken: BoolArray  # of the view's columns
    block_of: IntArray  # each taken column's block, as 0, 1, ...
    watched: FloatArray  # taken columns x blocks, of 0 and 1: a block is absent if all of its 1s are gaps
    gapless: BoolArray  # taken columns that no later step expects gaps in
    medians: FloatArray  # NaN for a category, whose gap is a level

    @classmethod
    def of(cls, matrix: FloatArray, columns: Columns, taken: BoolArray, gapless: BoolArray) -> Self:
        block_of = np.unique(np.array(columns.blocks)[taken], return_inverse=True)[1]
        medians = np.nan_to_num(column_quantiles(matrix[:, taken], [0.5])[0])
        medians[columns.categorical[taken]] = np.nan
        return cls(taken, block_of, np.eye(block_of.max() + 1)[block_of], gapless[taken], medians)

    def watching(self, is_input: BoolArray, matrix: FloatArray) -> Self:
        """Judging by these columns of the view alone, as the scorer asks for no others.

        Where they are all gaps in a training row that has the block, they cannot tell: it is never absent.
        """
        narrowed = replace(self, watched=self.watched * is_input[self.taken, None])
        can_tell = (narrowed._absent(matrix) == self._absent(matrix)).all(axis=0)
        return replace(self, watched=narrowed.watched * can_tell)

    def has_any(self, matrix: FloatArray) -> BoolArray:
        return np.count_nonzero(~self._absent(matrix), axis=1) > 0

    def transform(self, matrix: FloatArray) -> FloatArray:
        own = matrix[:, self.taken]
        is_filled = self._absent(matrix)[:, self.block_of] | (self.gapless & np.isnan(own))
        return np.where(is_filled, self.medians, own)

    def _absent(self, matrix: FloatArray) -> BoolArray:
        return ~np.isnan(matrix[:, self.taken]) @ self.watched == self._none_measured

    @property
    def _none_measured(self) -> FloatArray:
        """The count of measured columns at which a block is absent; out of reach if none is watched."""
        return np.where(self.watched.any(axis=0), 0.0, -1.0)

    def get_support(self, indices: bool = False) -> Any:
        return np.flatnonzero(self.taken) if indices else self.taken

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        unnamed = [f"x{position}" for position in range(len(self.taken))]
        return np.array(unnamed if input_features is None else input_features, dtype=object)[self.taken]

    def to_onnx(self, graph: "Graph", x: str) -> str:
        own = graph.take(x, np.flatnonzero(self.taken))
        absent = graph.take(self._write_absent(graph, own), self.block_of)
        is_filled = graph.op("Or", absent, graph.op("And", graph.op("IsNaN", own), self.gapless))
        return graph.op("Where", is_filled, self.medians, own)

    def write_has_any(self, graph: "Graph", x: str) -> str:
        """As a column of 0 and 1."""
        absent = self._write_absent(graph, graph.take(x, np.flatnonzero(self.taken)))
        return graph.op("ReduceMax", graph.cast(graph.op("Not", absent), np.float64), np.array([1]))

    def _write_absent(self, graph: "Graph", own: str) -> str:
        measured = graph.cast(graph.op("Not", graph.op("IsNaN", own)), np.float64)
        return graph.op("Equal", graph.op("MatMul", measured, self.watched), self._none_measured)
