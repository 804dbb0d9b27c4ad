"""How a fitted regressor gives scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aliquot_scorer.arrays import FloatArray


@dataclass(frozen=True)
class PredictedValue:
    width: int = 1

    def scores(self, model: Any, rows: FloatArray) -> FloatArray:
        return np.asarray(model.predict(rows), dtype=np.float64).reshape(-1, 1)

    def widened(self, predicted: FloatArray, trained_on: FloatArray) -> FloatArray:
        return predicted.reshape(-1, 1)

    def response(self, labels: FloatArray) -> FloatArray:
        return np.reshape(labels - labels.mean(), (-1, 1))
