"""From out-of-fold predictions to what ships: a calibration line and a conformal interval."""

import math
from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.targets.number import LineCalibration

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

LEAST_SLOPE = 0.01  # on noise a free slope is often negative, and would turn the model upside down
_DIGITS = 2
_LEAST_REACH = 1e-9  # of the outcomes' standard deviation, so that a perfect model has an interval too


class FittedLine(LineCalibration, frozen=True):
    """The scorer's calibration, with the means to fit it and to write it into a graph."""

    @classmethod
    def fit(cls, raw: FloatArray, values: FloatArray, patients: int) -> Self:
        """Least squares on repeats x samples, which moves the slope and the level only as far as is sure."""
        predicted, values, freedom = raw.ravel(), np.tile(values, len(raw)), max(patients - 2, 1)
        slope, _ = line(predicted, values)
        if math.isnan(slope):
            slope = 1.0
        else:
            variance = (values - slope * predicted).var() / predicted.var() / freedom
            slope = max(1 + _shrunk(slope - 1, variance), LEAST_SLOPE)
        shift = _shrunk(values.mean() - predicted.mean(), (values - slope * predicted).var() / freedom)
        return cls(slope, (float(shift + (1 - slope) * predicted.mean()),))

    def to_onnx(self, graph: "Graph", x: str) -> str:
        return graph.op("Add", graph.op("Mul", x, np.array(self.slope)), np.array(self.intercepts))


def line(predicted: FloatArray, values: FloatArray) -> tuple[float, float]:
    """The slope and intercept of the outcome on the prediction. Equal predictions have none."""
    if np.ptp(predicted) <= 1e-12 * np.abs(predicted).max():
        return math.nan, math.nan
    centred = predicted - predicted.mean()
    slope = float(centred @ (values - values.mean()) / (centred @ centred))
    return slope, float(values.mean() - slope * predicted.mean())


def reach_and_spread(
    predicted: FloatArray, values: FloatArray, groups: IntArray, coverage: float
) -> tuple[float, float]:
    """Of repeats x samples: the conformal interval's half width, and the root mean squared error.

    Each patient's errors together weigh one, and the next patient counts as one more (Lee, Barber and
    Willett 2023). With one sample each, this is the usual rank ceil((n + 1) * coverage).
    """
    errors, sizes = np.abs(predicted - values).ravel(), np.bincount(groups)
    shares, order = np.tile(1 / sizes[groups] / len(predicted), len(predicted)), np.argsort(errors)
    position = np.searchsorted(np.cumsum(shares[order]), (len(sizes) + 1) * coverage - 1e-6)
    if position == len(order):
        raise InputError(
            f"An interval with {coverage:.1%} coverage takes {math.ceil(coverage / (1 - coverage) - 1e-9)} "
            f"patients, and there are {len(sizes)}. Add patients, or lower `decision.coverage`."
        )
    least = _LEAST_REACH * (values.std() or 1)
    return _rounded_up(max(errors[order[position]], least)), _rounded_up(
        max(np.sqrt(np.mean(errors**2)), least)
    )


def _shrunk(change: float, variance: float) -> float:
    """The empirical Bayes estimate: nothing, if the change is within its standard error."""
    return float(change - variance / change) if change**2 > variance else 0.0


def _rounded_up(value: float) -> float:
    """So that the bundle holds no one patient's error."""
    exponent = math.floor(math.log10(value)) + 1 - _DIGITS
    return float(f"{math.ceil(value / 10.0**exponent * (1 + 1e-9))}e{exponent}")
