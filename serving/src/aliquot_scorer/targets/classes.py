"""From calibrated probabilities to a class, and to whether that class is uncertain."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.targets.base import AnswerText, Result
from aliquot_scorer.targets.probabilities import ProbabilityRule

# Keeps the logarithm of a raw 0 finite, and bounds how much a rounding error in a raw score is magnified.
EPSILON = 1e-3

# What the alarm looks for: other odds by this factor, or a calibration slope this low.
_ODDS, _SLOPE = 3.0, 0.25
_MANY = 8  # results, from which they are made sooner field by field


class ClassCalibration(msgspec.Struct, frozen=True, tag="softmax"):
    """`softmax(slope * log(raw + EPSILON) + intercepts)`: for two classes, one sigmoid on the logit."""

    slope: float
    intercepts: tuple[float, ...]

    def apply(self, raw: FloatArray) -> FloatArray:
        """Calibrate scores whose last axis is the classes."""
        by_class = np.ascontiguousarray(raw.reshape(-1, raw.shape[-1]).T)
        logits = self.slope * np.log(by_class + EPSILON) + np.array(self.intercepts)[:, None]
        return softmax(logits)[0].T.reshape(raw.shape)


def softmax(logits: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Of classes x rows: the probabilities, and the logarithm of each row's normaliser."""
    top = logits.max(axis=0)
    odds = np.exp(logits - top)
    totals = odds.sum(axis=0)
    return odds / totals, top + np.log(totals)


class ClassRule(ProbabilityRule, frozen=True, tag="classes"):
    threshold: float | None  # None for more than two classes
    cutoffs: tuple[float, ...]  # the least probability at which each class stays in the conformal set

    def __post_init__(self) -> None:
        if len(self.cutoffs) != len(self.classes) or (self.threshold is not None and len(self.classes) != 2):
            raise ValueError("the threshold and cut-offs do not fit the classes")

    def decide(self, scores: FloatArray) -> list[int]:
        is_alone = len(scores) == 1  # then NumPy would cost more than the model
        by_class = scores.tolist()[0] if is_alone else scores.T
        called = _called(by_class, self.threshold)
        picks = 2 * called + _is_uncertain(by_class, called, self.cutoffs)
        return [picks] if is_alone else picks.tolist()

    def result(self, name: str, answer: AnswerText, scores: list[float], identified: bool) -> Result:
        prediction, status, reason = answer
        return Result(name, status, prediction, dict(zip(self.classes, scores)), reason, identified)  # noqa: B905

    def results(
        self,
        names: Sequence[str],
        answers: Sequence[AnswerText],
        scores: FloatArray,
        identified: Sequence[bool],
    ) -> list[Result]:
        if len(names) < _MANY:
            return super().results(names, answers, scores, identified)
        probabilities: list[dict[str, float]] = [{} for _ in names]
        for name, column in zip(self.classes, scores.T.tolist(), strict=True):
            for own, probability in zip(probabilities, column, strict=True):
                own[name] = probability
        predictions, statuses, reasons = zip(*answers, strict=True)
        return list(map(Result, names, statuses, predictions, probabilities, reasons, identified))

    def departures(self, scores: FloatArray, outcomes: Sequence[Any]) -> dict[str, FloatArray]:
        labels = np.array([self.classes.index(each) for each in outcomes])
        ratios = {}
        for position in [1] if len(self.classes) == 2 else range(len(self.classes)):
            for word, odds in (("more", _ODDS), ("less", 1 / _ODDS)):
                ratio = np.log(odds) * (labels == position) - np.log1p((odds - 1) * scores[:, position])
                ratios[f"“{self.classes[position]}” is {word} common than predicted"] = ratio
        return ratios | overconfidence(scores, labels)


def overconfidence(probabilities: FloatArray, labels: IntArray) -> dict[str, FloatArray]:
    """The departure of a model that has lost its signal, and may still be right on average."""
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    given = logs[np.arange(len(labels)), labels]
    ratio = (_SLOPE - 1) * given - np.log(np.exp(_SLOPE * logs).sum(axis=1))
    return {"the probabilities are overconfident": ratio}


def predicted_classes(probabilities: FloatArray, threshold: float | FloatArray | None) -> IntArray:
    """The last of two classes from `threshold` upwards; without a threshold, the likeliest class."""
    return _called(np.moveaxis(probabilities, -1, 0), threshold)


def conformal_sets(probabilities: FloatArray, cutoffs: Sequence[float] | FloatArray) -> BoolArray:
    """Which classes each sample cannot rule out: those whose probability reaches their own cut-off."""
    return probabilities >= cutoffs


def uncertain(probabilities: FloatArray, threshold: float | None, cutoffs: Sequence[float]) -> BoolArray:
    """Whether each sample's conformal set is anything but its predicted class alone."""
    by_class = np.moveaxis(probabilities, -1, 0)
    return _is_uncertain(by_class, _called(by_class, threshold), cutoffs)


# The rule itself. It uses operators only, so a class's probability may be a float or an array of them.
def _called(by_class: Any, threshold: float | FloatArray | None) -> Any:
    if threshold is not None:
        return 1 * (by_class[1] >= threshold)
    called, best = 0, by_class[0]
    for position in range(1, len(by_class)):
        leads = by_class[position] > best
        called += leads * (position - called)
        best = leads * by_class[position] + (1 - leads) * best
    return called


def _is_uncertain(by_class: Any, called: Any, cutoffs: Sequence[float]) -> Any:
    differs = False
    for position, cutoff in enumerate(cutoffs):
        differs = differs | ((by_class[position] >= cutoff) != (called == position))
    return differs
