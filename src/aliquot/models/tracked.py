"""The model that MLflow tracks: raw samples in, calibrated probabilities out."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from aliquot.models.ensemble import Ensemble
from aliquot.targets.classes.calibration import Calibration
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.targets.classes import predicted_classes


class TrackedClassifier(ClassifierMixin, BaseEstimator):
    """A study's winner. It is made fitted, by the `train` stage.

    Samples are given as `POST /predict` takes them, or as the rows of a DataFrame.
    """

    def __init__(
        self,
        preparation: Preparation,
        positions: IntArray,
        width: int,
        ensemble: Ensemble,
        calibration: Calibration,
        classes: tuple[str, ...],
        threshold: float | None,
        background: FloatArray,
    ) -> None:
        self.preparation = preparation  # asks only for the inputs that the model uses
        self.positions = positions  # of its columns among the view's
        self.width = width  # of the view, which the ensemble was fitted on
        self.ensemble = ensemble
        self.calibration = calibration
        self.classes = classes
        self.threshold = threshold
        self.background = background  # a summary of the view, for SHAP

    @property
    def classes_(self) -> NDArray[np.str_]:
        return np.array(self.classes)

    def fit(self, X: Any, y: Any) -> Self:
        raise TypeError("A tracked model is refitted by running its study again.")

    def widen(self, prepared: FloatArray) -> FloatArray:
        """Prepared rows as rows of the view, with 0 in the columns that cannot reach the model."""
        matrix = np.zeros((len(prepared), self.width))
        matrix[:, self.positions] = prepared
        return matrix

    def predict_prepared(self, prepared: FloatArray) -> FloatArray:
        return self.calibration.apply(self.ensemble.scores(self.widen(prepared)))

    def predict_proba(self, X: Any) -> FloatArray:
        return self.predict_prepared(self.preparation.from_samples(_samples(X)).matrix)

    def predict(self, X: Any) -> NDArray[np.str_]:
        return self.classes_[predicted_classes(self.predict_proba(X), self.threshold)]

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _samples(given: Any) -> list[dict[str, Any]]:
    """Plain Python samples, from the DataFrames and arrays that MLflow's server makes of JSON."""
    if hasattr(given, "to_dict"):
        given = given.to_dict("records")
    elif isinstance(given, Mapping):  # MLflow turns `instances` into one array for each key
        given = [dict(zip(given, values, strict=True)) for values in zip(*given.values(), strict=True)]
    return [
        {str(key): value.tolist() if hasattr(value, "tolist") else value for key, value in sample.items()}
        for sample in given
    ]
