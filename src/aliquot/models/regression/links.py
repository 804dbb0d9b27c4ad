"""From a model's one score (rows x 1) to what it predicts (rows x columns), in NumPy and in the graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from scipy.special import expit

from aliquot_scorer.arrays import FloatArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

_CERTAIN = np.float64(40)  # an exponent past which a probability is 0 or 1


class Link(Protocol):
    def __call__(self, scores: FloatArray) -> FloatArray: ...

    def to_onnx(self, graph: "Graph", scores: str) -> str: ...


@dataclass(frozen=True)
class IdentityLink:
    def __call__(self, scores: FloatArray) -> FloatArray:
        return scores

    def to_onnx(self, graph: "Graph", scores: str) -> str:
        return scores


@dataclass(frozen=True)
class ProportionalOdds:
    """Each grade's probability. The log-odds of lying above a cut are the score less the cut."""

    cuts: FloatArray

    def __call__(self, scores: FloatArray) -> FloatArray:
        return np.maximum(np.diff(expit(self.cuts - scores), prepend=0, append=1), 0)

    def to_onnx(self, graph: "Graph", scores: str) -> str:
        odds = graph.op("Exp", graph.op("Min", graph.op("Sub", scores, self.cuts), _CERTAIN))
        below = graph.op("Div", np.float64(1), graph.op("Add", odds, np.float64(1)))
        grades = np.eye(len(self.cuts) + 1)
        return graph.op("Max", graph.affine(below, grades[:-1] - grades[1:], grades[-1]), np.float64(0))


@dataclass(frozen=True)
class ProportionalHazards:
    """The risk of the event by each horizon. The score is the log of the relative hazard."""

    log_hazards: FloatArray  # cumulative to each horizon, at a score of 0

    def __call__(self, scores: FloatArray) -> FloatArray:
        return -np.expm1(-np.exp(np.minimum(scores + self.log_hazards, _CERTAIN)))

    def to_onnx(self, graph: "Graph", scores: str) -> str:
        hazards = graph.op("Exp", graph.op("Min", graph.op("Add", scores, self.log_hazards), _CERTAIN))
        return graph.op("Sub", np.float64(1), graph.op("Exp", graph.op("Neg", hazards)))
