"""How a fitted classifier gives scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class ClassProbabilities:
    """A column for each of the cohort's classes, with 0 for one that the model never saw."""

    width: int

    def scores(self, model: Any, rows: FloatArray) -> FloatArray:
        return self._spread(model.predict_proba(rows), model.classes_)

    def widened(self, predicted: FloatArray, trained_on: IntArray) -> FloatArray:
        return self._spread(predicted, np.unique(trained_on))

    def _spread(self, probabilities: FloatArray, seen: IntArray) -> FloatArray:
        scores = np.zeros((len(probabilities), self.width))
        scores[:, seen] = probabilities
        return scores


def scored_classes(width: int) -> IntArray:
    """The classes that are each scored against the rest: of two, the positive one says it all."""
    return np.arange(int(width == 2), width)
