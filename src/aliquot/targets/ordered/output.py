"""How a fitted model of grades gives scores."""

from dataclasses import dataclass

import numpy as np

from aliquot.targets.classes.output import ClassProbabilities
from aliquot_scorer.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class GradeProbabilities(ClassProbabilities):
    def response(self, labels: IntArray) -> FloatArray:
        return np.reshape(labels - labels.mean(), (-1, 1))
