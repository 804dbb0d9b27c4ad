"""How a fitted model of the time to an event gives scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aliquot.targets.time.risk_sets import RiskSets
from aliquot_scorer.arrays import FloatArray


@dataclass(frozen=True)
class Risks:
    """A column for each horizon."""

    width: int

    def scores(self, model: Any, rows: FloatArray) -> FloatArray:
        return np.reshape(model.predict(rows), (len(rows), self.width))

    def widened(self, predicted: FloatArray, trained_on: FloatArray) -> FloatArray:
        return predicted

    def response(self, labels: FloatArray) -> FloatArray:
        """Each event less those expected in its follow-up: the martingale residuals of no model at all."""
        return (labels[:, 1] - RiskSets.of(labels).cumulative_hazard(labels[:, 0]))[:, None]
