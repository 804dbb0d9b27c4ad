"""From the probabilities of ordered grades to the call, and to the range of grades that is not ruled out."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.base import AnswerText, Result
from aliquot_scorer.targets.classes import overconfidence
from aliquot_scorer.targets.probabilities import ProbabilityRule

# What the alarm looks for: grades shifted by this many standard deviations, or by these odds for each step.
_SHIFT, _MOST_ODDS = 0.55, 3.0


class GradeResult(Result, gc=False):
    low: str = ""  # the lowest grade that is not ruled out
    high: str = ""


class GradeRule(ProbabilityRule, frozen=True, tag="ordered"):
    """The call is the median grade, which is the fewest steps from the truth on average."""

    cutoff: float  # a grade is ruled out if it and all beyond it are together less likely than this

    result_type: ClassVar[type[Result]] = GradeResult
    noun: ClassVar[str] = "grade"

    def __post_init__(self) -> None:
        if not 0 <= self.cutoff <= 0.5:
            raise ValueError("the cut-off would rule out the call")

    def calls(self, scores: FloatArray) -> tuple[IntArray, IntArray, IntArray]:
        """Each sample's call, and the lowest and highest grades of its range."""
        return self._calls(scores.cumsum(axis=1).T[:-1])

    def decide(self, scores: FloatArray) -> list[int]:
        called, low, high = self.calls(scores)
        picks: list[int] = (2 * called + (low < high)).tolist()
        return picks

    def result(self, name: str, answer: AnswerText, scores: list[float], identified: bool) -> GradeResult:
        (prediction, status, reason), grades = answer, self.classes
        _, low, high = self._calls(list(accumulate(scores[:-1])))
        probabilities = dict(zip(grades, scores, strict=True))
        return GradeResult(
            name, status, prediction, probabilities, reason, identified, low=grades[low], high=grades[high]
        )

    def departures(self, scores: FloatArray, outcomes: Sequence[Any]) -> dict[str, FloatArray]:
        labels, steps = (
            np.array([self.classes.index(each) for each in outcomes]),
            np.arange(len(self.classes)),
        )
        deviations = np.sqrt(np.maximum(scores @ steps**2 - (scores @ steps) ** 2, 1e-12))
        size, ratios = np.minimum(_SHIFT / deviations, math.log(_MOST_ODDS)), {}
        for word, tilt in (("higher", size), ("lower", -size)):
            totals = (scores * np.exp(tilt[:, None] * steps)).sum(axis=1)
            ratios[f"the grades are {word} than predicted"] = tilt * labels - np.log(totals)
        return ratios | overconfidence(scores, labels)

    def _calls(self, up_to: Any) -> tuple[Any, Any, Any]:
        """From the probability of each grade or a lower one, which may be a float or an array of them."""
        return (
            sum(each <= 0.5 for each in up_to),
            sum(each < self.cutoff for each in up_to),
            sum(each <= 1 - self.cutoff for each in up_to),
        )
