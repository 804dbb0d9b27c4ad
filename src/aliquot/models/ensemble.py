"""Averages of fitted pipelines, and what a pipeline's columns mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.models.protocols import DescribesColumns, Selector
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:  # stages that only read scores do without scikit-learn
    from aliquot.models.pipeline import StudyPipeline


def columns_after(step: Any, columns: Columns) -> Columns:
    """What the columns mean once a fitted step has transformed them."""
    if isinstance(step, Selector):
        return columns.take(step.get_support(indices=True))
    if isinstance(step, DescribesColumns):
        return step.columns_out(columns)
    if not hasattr(step, "get_feature_names_out"):
        return columns
    names = tuple(step.get_feature_names_out(columns.names))
    return columns if names == columns.names else columns.derived(names)


@dataclass(frozen=True)
class Ensemble:
    """A fitted candidate: the mean of its pipelines' scores. Most have one pipeline."""

    pipelines: tuple["StudyPipeline", ...]

    def scores(self, matrix: FloatArray) -> FloatArray:
        return np.mean([pipeline.scores(matrix) for pipeline in self.pipelines], axis=0)
