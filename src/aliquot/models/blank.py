"""The end of a pipeline of which only the steps are wanted."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from aliquot_scorer.arrays import FloatArray


class BlankModel(BaseEstimator):
    """Takes any rows and any target's labels, and gives `width` scores of 0."""

    def __init__(self, width: int = 1) -> None:
        self.width = width

    def fit(self, X: FloatArray, y: Any) -> Self:
        self.classes_ = np.arange(self.width)
        return self

    def predict(self, X: FloatArray) -> FloatArray:
        return np.zeros((len(X), self.width))

    predict_proba = predict
