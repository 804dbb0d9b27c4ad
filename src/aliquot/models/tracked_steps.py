"""The tracked model's two steps: prepare each sample, then score and calibrate."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

from aliquot.models.attached import offer_attachments_on_path
from aliquot.models.ensemble import Ensemble
from aliquot.models.samples import as_samples
from aliquot.targets.base import Calibrator
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.targets.classes import ClassRule
from aliquot_scorer.units import UnitRule


class Prepare(TransformerMixin, BaseEstimator):
    """Raw samples to rows of numbers, by the scorer's own steps. They look at one sample, so learn nothing.

    Parameters
    ----------
    preparation : Preparation
        The steps. They ask only for the inputs that the model uses.
    """

    def __init__(self, preparation: Preparation) -> None:
        self.preparation = preparation

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        offer_attachments_on_path(self.preparation)

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> FloatArray:
        return self.preparation.from_samples(as_samples(X, self.preparation.columns().names)).matrix

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self.preparation.columns().names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class CalibratedEnsemble(BaseEstimator):
    """Prepared rows to the calibrated mean of the winner's pipelines.

    Parameters
    ----------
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
    unit : UnitRule, optional
        How the samples of a patient, specimen or slide are pooled, if the model answers for those.
    """

    def __init__(
        self,
        positions: IntArray,
        width: int,
        ensemble: Ensemble,
        calibration: Calibrator,
        rule: DecisionRule,
        background: FloatArray,
        unit: UnitRule | None = None,
    ) -> None:
        self.positions = positions
        self.width = width
        self.ensemble = ensemble
        self.calibration = calibration
        self.rule = rule
        self.background = background
        self.unit = unit

    @property
    def n_features_in_(self) -> int:
        return len(self.positions)

    def fit(self, X: Any, y: Any) -> Self:
        raise TypeError("A tracked model is refitted by running its study again.")

    def widen(self, prepared: ArrayLike) -> FloatArray:
        """Prepared rows as rows of the view, with 0 in the columns that cannot reach the model."""
        rows = np.asarray(prepared, dtype=np.float64)
        if rows.shape[1:] != (self.n_features_in_,):
            raise ValueError(f"X has the shape {rows.shape}, but rows of {self.n_features_in_} are expected.")
        matrix = np.zeros((len(rows), self.width))
        matrix[:, self.positions] = rows
        return matrix

    def scores(self, X: ArrayLike) -> FloatArray:
        return self.calibration.apply(self.ensemble.scores(self.widen(X)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.scores(X)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class CalibratedEnsembleClassifier(ClassifierMixin, CalibratedEnsemble):
    """The same, with the names that scikit-learn expects. `predict` follows the study's rule."""

    rule: ClassRule

    @property
    def classes_(self) -> NDArray[np.str_]:
        return np.array(self.rule.classes)

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        return self.scores(X)

    def predict(self, X: ArrayLike) -> NDArray[np.str_]:
        return np.array([each.prediction for each in self.rule.answers])[self.rule.decide(self.scores(X))]
