"""The model that MLflow tracks: raw samples in, calibrated scores out."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from aliquot.models.ensemble import Ensemble
from aliquot.targets.base import Calibrator
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.targets.classes import ClassRule, predicted_classes


class TrackedModel(BaseEstimator):
    """A study's winner. It is made fitted, by the `train` stage.

    Samples are given as `POST /predict` takes them, or as the rows of a DataFrame.

    Parameters
    ----------
    preparation : Preparation
        The per-sample steps. They ask only for the inputs that the model uses.
    positions : array of int
        Of the prepared columns among the view's.
    width : int
        Of the view, which the ensemble was fitted on.
    ensemble : Ensemble
        The fitted pipelines.
    calibration : Calibrator
        From their mean score to the one that users see.
    rule : DecisionRule
        From that score to an answer, as in the bundle.
    background : array
        A summary of the view, for SHAP.
    """

    def __init__(
        self,
        preparation: Preparation,
        positions: IntArray,
        width: int,
        ensemble: Ensemble,
        calibration: Calibrator,
        rule: DecisionRule,
        background: FloatArray,
    ) -> None:
        self.preparation = preparation
        self.positions = positions
        self.width = width
        self.ensemble = ensemble
        self.calibration = calibration
        self.rule = rule
        self.background = background

    def fit(self, X: Any, y: Any) -> Self:
        raise TypeError("A tracked model is refitted by running its study again.")

    def widen(self, prepared: FloatArray) -> FloatArray:
        """Prepared rows as rows of the view, with 0 in the columns that cannot reach the model."""
        matrix = np.zeros((len(prepared), self.width))
        matrix[:, self.positions] = prepared
        return matrix

    def predict_prepared(self, prepared: FloatArray) -> FloatArray:
        return self.calibration.apply(self.ensemble.scores(self.widen(prepared)))

    def scores(self, X: Any) -> FloatArray:
        return self.predict_prepared(self.preparation.from_samples(_samples(X)).matrix)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.scores(X)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class TrackedClassifier(ClassifierMixin, TrackedModel):
    """The same, with the names that scikit-learn expects of a classifier."""

    rule: ClassRule
    predict_proba = TrackedModel.scores

    @property
    def classes(self) -> tuple[str, ...]:
        return self.rule.classes

    @property
    def threshold(self) -> float | None:
        return self.rule.threshold

    @property
    def classes_(self) -> NDArray[np.str_]:
        return np.array(self.classes)

    def predict(self, X: Any) -> NDArray[np.str_]:
        return self.classes_[predicted_classes(self.scores(X), self.threshold)]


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
