"""Averages of fitted pipelines, and what a pipeline's columns mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.models.protocols import DescribesColumns, Selector
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:  # stages that only read scores do without scikit-learn
    from aliquot.models.pipeline import StudyPipeline

UNINFORMED = 1e-30  # of a weight: nothing beside an informed member's, yet no division by 0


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


def shares(informed: BoolArray, weights: FloatArray) -> FloatArray:
    """Members x rows. The weights are shared out among the members that a row informs, or else among all."""
    own = weights[:, None] * np.where(informed, 1.0, UNINFORMED)
    return own / own.sum(axis=0)


def mixed(scores: FloatArray, informed: BoolArray, weights: FloatArray) -> FloatArray:
    """From members x rows x columns."""
    return (scores * shares(informed, weights)[..., None]).sum(axis=0)


@dataclass(frozen=True)
class Ensemble:
    """A fitted candidate: the mean of its pipelines' scores. Most have one pipeline."""

    pipelines: tuple["StudyPipeline", ...]
    weights: tuple[float, ...] | None = None  # of a fusion's pipelines
    arms: tuple[str, ...] = ()  # and the average that each is of

    def scores(self, matrix: FloatArray) -> FloatArray:
        scores = np.array([pipeline.scores(matrix) for pipeline in self.pipelines])
        return (scores * self.shares(matrix)[..., None]).sum(axis=0) if self.weights else scores.mean(axis=0)

    def weight_of(self, arm: str) -> float:
        return sum(weight for each, weight in zip(self.arms, self.weights or (), strict=True) if each == arm)

    def shares(self, matrix: FloatArray) -> FloatArray:
        """Pipelines x rows: each one's part in each row's score."""
        if not self.weights:
            return np.full((len(self.pipelines), len(matrix)), 1 / len(self.pipelines))
        return shares(np.array([each.informs(matrix) for each in self.pipelines]), np.array(self.weights))
