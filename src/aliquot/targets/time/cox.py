"""A Cox model of one covariate, with Efron's handling of ties. The bootstrap fits thousands of them."""

from typing import NamedTuple

import numba
import numpy as np

from aliquot.targets.time.risk_sets import RiskSets
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

STEEPEST = 10.0  # where the covariate orders the events without fault, no slope is finite


class CoxFit(NamedTuple):
    slope: float
    log_likelihood: float
    information: float  # one over the slope's variance
    hazards: FloatArray  # the baseline's, at each of the risk sets' times


def cox_at(slope: float, x: FloatArray, sets: RiskSets, until: float) -> CoxFit:
    """The model with this slope, on the follow-up that ends at `until`."""
    return _evaluated(slope, x, sets, until)[0]


def fit_cox(x: FloatArray, sets: RiskSets, until: float, start: float = 1.0) -> CoxFit:
    """By Newton's method. The slope is NaN if the events say nothing of it."""
    fit, gradient = _evaluated(start, x, sets, until)
    if not fit.information > 1e-10:
        return fit._replace(slope=np.nan)
    step = gradient / fit.information
    for _ in range(60):
        slope = float(np.clip(fit.slope + step, -STEEPEST, STEEPEST))
        if abs(slope - fit.slope) < 1e-7:
            break
        tried, gradient = _evaluated(slope, x, sets, until)
        if tried.log_likelihood >= fit.log_likelihood - 1e-9 and tried.information > 0:
            fit, step = tried, gradient / tried.information
        else:
            step = (slope - fit.slope) / 2
    return fit


def _evaluated(slope: float, x: FloatArray, sets: RiskSets, until: float) -> tuple[CoxFit, float]:
    count = int(np.searchsorted(sets.times, until, "right"))
    hazards = np.zeros(len(sets.times))
    likelihood, gradient, information = _efron(
        slope, x, sets.ranks, sets.is_event, sets.weights, count, hazards
    )
    return CoxFit(slope, likelihood, information, hazards), gradient


@numba.njit(cache=True, error_model="numpy")
def _efron(
    slope: float,
    x: FloatArray,
    ranks: IntArray,
    is_event: BoolArray,
    weights: FloatArray,
    count: int,
    hazards: FloatArray,
) -> tuple[float, float, float]:
    """The log likelihood, its gradient and the information, from the first `count` times. Fills `hazards`."""
    # By time: the moments 0 to 2 of all who end there, and of the events, with their number and weight.
    ending, failing = np.zeros((count + 1, 3)), np.zeros((count + 1, 5))
    likelihood = gradient = information = 0.0
    for row in range(len(x)):
        if weights[row] == 0:
            continue
        at, term = min(ranks[row], count), weights[row] * np.exp(slope * x[row])
        fails = is_event[row] and at < count
        for moment in range(3):
            ending[at, moment] += term
            failing[at, moment] += term * fails
            term *= x[row]
        if fails:
            failing[at, 3] += 1
            failing[at, 4] += weights[row]
            gradient += weights[row] * x[row]
    likelihood = slope * gradient
    for at in range(count - 1, -1, -1):
        for moment in range(3):
            ending[at, moment] += ending[at + 1, moment]
        for turn in range(int(failing[at, 3])):
            gone, weight = turn / failing[at, 3], failing[at, 4] / failing[at, 3]
            total = ending[at, 0] - gone * failing[at, 0]
            mean = (ending[at, 1] - gone * failing[at, 1]) / total
            likelihood -= weight * np.log(total)
            gradient -= weight * mean
            information += weight * ((ending[at, 2] - gone * failing[at, 2]) / total - mean**2)
            hazards[at] += weight / total
    return likelihood, gradient, information
