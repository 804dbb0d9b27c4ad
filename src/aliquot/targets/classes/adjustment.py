"""From one calibration's probabilities to another's, and the closed test that says how far to go."""

from typing import ClassVar, Self

import numpy as np
from scipy.special import chdtrc, log_softmax, softmax

from aliquot.evidence.patients import Patients
from aliquot.targets.classes.calibration import LEAST_SLOPE, fit_softmax
from aliquot.targets.line_adjustment import LineAdjustment
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.targets.classes import ClassRule

LEVEL = 0.05
FEWEST_FOR_A_SLOPE = 10  # patients of each class


class OddsAdjustment(LineAdjustment, frozen=True):
    """`softmax(slope * log(p) + shifts)`. A calibration followed by one is again a calibration."""

    graph_end: ClassVar[tuple[str, ...]] = "Log", "Mul", "Add", "Softmax"

    @classmethod
    def between(cls, assumed: float, prevalence: float) -> Self:
        """Bayes' rule, for two classes."""
        return cls(1.0, (0.0, float(np.log(prevalence / (1 - prevalence) * (1 - assumed) / assumed))))

    @classmethod
    def supported_by(cls, probabilities: FloatArray, patients: Patients) -> Self:
        """None, shifts, or shifts and a slope, by closed testing (Vergouwe et al., Stat Med 2017).

        The richest is taken only if it fits better than each simpler one, so a sound calibration is
        changed at most a time in twenty. Replicates add no evidence: a patient counts once in a class.
        """
        width, labels = patients.width, patients.labels
        logs = _logs(probabilities).T
        logs = logs - logs.mean(axis=0)
        is_of = labels == np.arange(width)[:, None]
        none, start = cls.none(width), np.append(1.0, np.zeros(width))
        weights = fit_softmax(logs, 1.0 * is_of, start, free_slope=False)
        shifted = cls(1.0, tuple(weights[1:].tolist()))

        def is_better(richer: Self, simpler: Self, freedom: int) -> bool:
            gain = richer._log_likelihood(logs, is_of) - simpler._log_likelihood(logs, is_of)
            return bool(chdtrc(freedom, 2 * max(gain, 0) * patients.per_class.sum() / len(labels)) < LEVEL)

        spread = 2 * np.sqrt(logs.var(axis=1).mean())
        if patients.per_class.min() < FEWEST_FOR_A_SLOPE or spread < 1e-9:
            return shifted if is_better(shifted, none, width - 1) else none
        # Platt's soft targets and a least slope, as in training, so that the ranking always stays.
        doubt = (2 / width / (patients.per_class + 2))[labels]
        targets = np.where(is_of, 1 - doubt, doubt / (width - 1))
        weights = fit_softmax(logs, targets, np.zeros(width + 1))
        if weights[0] < (least := LEAST_SLOPE / spread):
            weights = fit_softmax(logs, targets, np.append(least, np.zeros(width)), free_slope=False)
        sloped = cls(float(weights[0]), tuple(weights[1:].tolist()))
        if not is_better(
            max(sloped, shifted, key=lambda each: each._log_likelihood(logs, is_of)), none, width
        ):
            return none
        return sloped if is_better(sloped, shifted, 1) else shifted

    def apply(self, scores: FloatArray) -> FloatArray:
        return softmax(self.slope * _logs(scores) + self.shifts, axis=-1)

    def in_words(self, classes: tuple[str, ...]) -> str:
        moves = zip(classes[1:], self.shifts[1:], strict=True)
        shifts = ", ".join(f"{shift:+.2f} for {name!r}" for name, shift in moves)
        slope = "" if self.slope == 1 else f"are multiplied by {self.slope:.2f}, and "
        return f"A new intercept{' and slope' * bool(slope)}: the log odds {slope}move by {shifts}."

    def moved(self, probability: float, column: int) -> float:
        """Where one class's probability goes. Only of two classes does that depend on nothing else."""
        if probability <= 0 or self.is_none:
            return probability
        return float(self.apply(np.roll([probability, 1 - probability], column))[column])

    def with_same_calls(self, rule: ClassRule) -> ClassRule:
        threshold = None if rule.threshold is None else self.moved(rule.threshold, 1)
        cutoffs = tuple(self.moved(cutoff, column) for column, cutoff in enumerate(rule.cutoffs))
        return ClassRule(rule.classes, threshold, cutoffs)

    def _log_likelihood(self, logs: FloatArray, is_of: BoolArray) -> float:
        return float(log_softmax(self.slope * logs + np.array(self.shifts)[:, None], axis=0)[is_of].sum())


def _logs(probabilities: FloatArray) -> FloatArray:
    return np.log(np.maximum(probabilities, np.finfo(float).tiny))
