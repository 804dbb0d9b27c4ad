"""The model that MLflow tracks: raw samples in, calibrated scores out."""

from typing import Any, ClassVar, Self

from sklearn.pipeline import Pipeline

from aliquot.models.ensemble import Ensemble
from aliquot.models.tracked_steps import CalibratedEnsemble, CalibratedEnsembleClassifier, Prepare
from aliquot.targets.base import Calibrator
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.units import UnitRule


def _of_step(step: str, attribute: str) -> Any:
    return property(lambda self: getattr(self[step], attribute))


class TrackedModel(Pipeline):
    """A study's winner, as the steps `prepare` and `model`. It is made fitted, by the `train` stage.

    Samples are given as `POST /predict` takes them, or as the rows of a DataFrame or an array.
    """

    _final: ClassVar[type[CalibratedEnsemble]] = CalibratedEnsemble

    preparation: Preparation = _of_step("prepare", "preparation")
    positions: IntArray = _of_step("model", "positions")
    width: int = _of_step("model", "width")
    ensemble: Ensemble = _of_step("model", "ensemble")
    calibration: Calibrator = _of_step("model", "calibration")
    rule: DecisionRule = _of_step("model", "rule")
    background: FloatArray = _of_step("model", "background")
    unit: UnitRule | None = _of_step("model", "unit")

    @classmethod
    def of(cls, preparation: Preparation, *model: Any, **named: Any) -> Self:
        """The other arguments are those of `CalibratedEnsemble`."""
        return cls([("prepare", Prepare(preparation)), ("model", cls._final(*model, **named))])

    def __getitem__(self, index: Any) -> Any:
        """A slice is a plain pipeline, as it may lack a step that the attributes above read."""
        return Pipeline(self.steps)[index]

    def widen(self, prepared: FloatArray) -> FloatArray:
        return self["model"].widen(prepared)

    def predict_prepared(self, prepared: FloatArray) -> FloatArray:
        return self["model"].scores(prepared)

    def scores(self, X: Any) -> FloatArray:
        return self.predict_prepared(self["prepare"].transform(X))


class TrackedClassifier(TrackedModel):
    _final = CalibratedEnsembleClassifier

    @property
    def classes(self) -> tuple[str, ...]:
        return self["model"].rule.classes

    @property
    def threshold(self) -> float | None:
        return self["model"].rule.threshold
