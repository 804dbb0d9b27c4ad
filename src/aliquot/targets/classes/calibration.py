"""The map from a model's raw scores to the probabilities that its users see."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from aliquot.evidence.intervals import ratio
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.classes import EPSILON, ClassCalibration, softmax

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

# In log-odds per standard deviation of the score: on noise, a free slope is negative a time in four.
LEAST_SLOPE = 0.01
STEEPEST = 10  # a calibration slope is cut off here, either way
# The soft targets amount to this many made-up errors in the cohort. Platt's two are too many beyond two
# classes, where most of them fall on classes that the model rightly rules out, and flatten the slope.
_ERRORS_OF_TWO, _ERRORS_OF_MORE = 2.0, 0.5


class Calibration(ClassCalibration, frozen=True):
    """The scorer's calibration, with the means to fit it and to write it into a graph."""

    @classmethod
    def fit(cls, raw: FloatArray, labels: IntArray, patients: ArrayLike, start: Self | None = None) -> Self:
        """Fit to out-of-fold scores (rows x classes), given each class's number of patients.

        Platt's soft targets (Platt 1999) keep the slope finite when the classes are separated. They
        count patients, as replicates add no certainty. `start` only saves iterations.
        """
        width = raw.shape[1]
        logs = np.log(np.ascontiguousarray(raw.T) + EPSILON)
        logs -= logs.mean(axis=0)
        doubt = ((_ERRORS_OF_TWO if width == 2 else _ERRORS_OF_MORE) / width / np.add(patients, 2))[labels]
        targets = np.where(labels == np.arange(width)[:, None], 1 - doubt, doubt / (width - 1))
        spread = 2 * np.sqrt(logs.var(axis=1).mean())
        weights = np.zeros(width + 1) if start is None else np.array([start.slope, *start.intercepts])
        least = 1.0
        if spread > 1e-9:
            least = LEAST_SLOPE / spread
            weights = fit_softmax(logs, targets, weights)
        if weights[0] < least or spread <= 1e-9:
            weights = fit_softmax(logs, targets, np.append(least, np.zeros(width)), free_slope=False)
        return cls(float(weights[0]), tuple(weights[1:].tolist()))

    def to_onnx(self, graph: "Graph", x: str) -> str:
        logs = graph.op("Log", graph.op("Add", x, np.array(EPSILON)))
        logits = graph.op("Add", graph.op("Mul", logs, np.array(self.slope)), np.array(self.intercepts))
        return graph.probabilities(logits, len(self.intercepts))


def slope_and_intercept(probability: FloatArray, truth: FloatArray) -> tuple[float, float]:
    """How well probabilities of one class are calibrated: ideally 1 and 0.

    The slope is that of a logistic regression on their logit, and the intercept that of another with
    the logit as offset. Separated classes have no finite slope, so it is cut off at 10 either way.
    """
    if not 0 < truth.sum() < len(truth):
        return np.nan, np.nan
    logit = _logit(probability)
    logs, targets = np.stack([-logit / 2, logit / 2]), np.stack([1 - truth, truth])
    offset = fit_softmax(logs, targets, np.array([1.0, 0.0, 0.0]), free_slope=False)
    cases, controls = logit[truth == 1], logit[truth == 0]
    if np.ptp(logit) < 1e-9:
        slope = np.nan
    elif cases.min() >= controls.max() or cases.max() <= controls.min():
        slope = np.sign(cases.mean() - controls.mean()) * np.inf
    else:
        slope = fit_softmax(logs, targets, offset)[0]
    return float(np.clip(slope, -STEEPEST, STEEPEST)), float(offset[2])


def slope_score(probability: FloatArray, truth: FloatArray, intercept: float) -> FloatArray:
    """Rao's score and information for the calibration slope at 1, per row, given the fitted intercept.

    Unlike the slope itself they are finite where the classes are separated, and can be averaged.
    """
    if np.isnan(intercept):
        return np.full(2, np.nan)
    logit = _logit(probability)
    fitted = (1 + np.tanh((logit + intercept) / 2)) / 2
    variance = fitted * (1 - fitted)
    centred = logit - ratio(variance @ logit, variance.sum())
    return np.array([(truth - fitted) @ centred, variance @ centred**2]) / len(truth)


def _logit(probability: FloatArray) -> FloatArray:
    bounded = np.clip(probability, 1e-12, 1 - 1e-12)
    return np.log(bounded / (1 - bounded))


def fit_softmax(
    logs: FloatArray, targets: FloatArray, start: FloatArray, free_slope: bool = True
) -> FloatArray:
    """Newton's method for one slope and an intercept per class, the first of which stays as it is.

    `logs` and `targets` are classes x rows. The bootstrap calls this thousands of times, where a general
    optimiser's overhead would be most of the assessment.
    """
    width, rows = logs.shape
    free = np.array([0] * free_slope + list(range(2, width + 1)))
    observed = np.concatenate([[np.vdot(targets, logs)], targets.sum(axis=1)])
    weights, step, best = start.copy(), np.zeros(width + 1), np.inf
    curvature = np.empty((width + 1, width + 1))
    for _ in range(200):
        fitted, log_totals = softmax(weights[0] * logs + weights[1:, None])
        loss = log_totals.sum() - observed @ weights
        if loss > best:
            step /= 2
            weights += step
            continue
        best = loss
        mean_log = (fitted * logs).sum(axis=0)
        deviation = logs - mean_log
        weighted = fitted * deviation
        totals = fitted.sum(axis=1)
        curvature[0, 0] = np.vdot(weighted, deviation)
        curvature[0, 1:] = curvature[1:, 0] = weighted.sum(axis=1)
        curvature[1:, 1:] = np.diag(totals) - fitted @ fitted.T
        gradient = np.concatenate([[mean_log.sum()], totals]) - observed
        system = curvature[free][:, free]
        system.flat[:: len(free) + 1] += 1e-12 * system.diagonal() + 1e-20
        step[free] = np.linalg.solve(system, gradient[free])
        weights -= step
        if step @ gradient < 1e-7 * rows:
            break
    return weights
