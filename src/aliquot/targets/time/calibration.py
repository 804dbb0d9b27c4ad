"""The map from a model's raw risks to those that its users see."""

from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot.targets.time.risk_sets import RiskSets
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.targets.time import EPSILON, RiskCalibration, raw_log_hazards

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

# In log hazard per standard deviation of the score: on noise, a free slope is often negative.
LEAST_SLOPE = 0.01
_NO_EVENT = 0.5  # events that a horizon is taken to have had, if a draw gives it none


class HazardCalibration(RiskCalibration, frozen=True):
    """The scorer's calibration, with the means to fit it and to write it into a graph."""

    @classmethod
    def fit(cls, raw: FloatArray, labels: FloatArray, horizons: tuple[float, ...]) -> Self:
        """To out-of-fold risks: repeats x samples x horizons. Follow-up past the last horizon is not used."""
        from aliquot.targets.time.cox import cox_at, fit_cox

        logs = raw_log_hazards(raw.reshape(-1, len(horizons)))
        sets = RiskSets.of(np.tile(labels, (len(raw), 1)), 1 / len(raw))
        centre = logs[:, -1].mean()
        x = logs[:, -1] - centre
        fit, least = fit_cox(x, sets, horizons[-1]), LEAST_SLOPE / max(x.std(), LEAST_SLOPE)
        if not fit.slope >= least:
            fit = cox_at(least, x, sets, horizons[-1])
        relative = np.exp(fit.slope * x)
        baseline = np.maximum(
            sets.step(fit.hazards.cumsum(), horizons), _NO_EVENT * len(raw) / relative.sum()
        )
        # The model has its own pace towards the last horizon, and the intercepts add only what it lacks.
        pace = relative @ np.exp(logs - logs[:, -1:]) / relative.sum()
        return cls(float(fit.slope), tuple((np.log(baseline / pace) - fit.slope * centre).tolist()))

    def to_onnx(self, graph: "Graph", x: str) -> str:
        free = graph.op("Sub", np.array(1 - EPSILON), graph.op("Mul", x, np.array(1 - 2 * EPSILON)))
        logs = graph.op("Log", graph.op("Neg", graph.op("Log", free)))
        width = len(self.intercepts)
        last = graph.take(logs, [width - 1])
        line = graph.op("Add", graph.op("Mul", last, np.array(self.slope)), np.array(self.intercepts))
        logs = graph.op("Add", line, graph.op("Sub", logs, last))
        later = [graph.take(logs, np.minimum(np.arange(width) + step, width - 1)) for step in range(1, width)]
        free = graph.op("Exp", graph.op("Neg", graph.op("Exp", graph.op("Min", logs, *later))))
        return graph.op("Add", graph.op("Neg", free), np.array(1.0))
