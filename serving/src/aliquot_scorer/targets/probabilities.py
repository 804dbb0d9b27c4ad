"""What the rules for classes and for grades share: the graph gives a probability for each."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.targets.base import AnswerText, DecisionRule, Result


class ProbabilityRule(DecisionRule, frozen=True):
    classes: tuple[str, ...]  # of two classes, the positive one is last; of grades, the lowest is first

    noun: ClassVar[str] = "class"

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(f"p_{name}" for name in self.classes)

    @cached_property
    def answers(self) -> list[AnswerText]:
        return [
            each for name in self.classes for each in (AnswerText(name, "ok"), AnswerText(name, "uncertain"))
        ]

    def cells(self, result: Result) -> Iterable[float]:
        return result.probabilities.values()

    def fault(self, scores: FloatArray) -> str | None:
        is_sound = not super().fault(scores) and np.allclose(scores.sum(axis=1), 1, atol=1e-4)
        return None if is_sound else f"one probability for each {self.noun}"

    def foresees(self, outcome: Any) -> bool:
        return outcome in self.classes
