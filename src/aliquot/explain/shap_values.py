"""SHAP values of a fitted candidate, in its user's feature names and on the scale that its user sees."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.pipeline import make_pipeline

from aliquot.explain.attribution import background_rows, exact, permuted
from aliquot.explain.background import summarise
from aliquot.explain.explanation import Explanation, positions, united
from aliquot.explain.lineage import by_name, makes_features, mixes, unmixed
from aliquot.explain.rescale import carried
from aliquot.models.catalogue import STEPS
from aliquot.models.ensemble import Ensemble, columns_after
from aliquot.models.protocols import Selector
from aliquot.targets.base import Calibrator
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.models.pipeline import StudyPipeline
    from aliquot.models.tracked import TrackedClassifier

Link = Callable[[FloatArray], FloatArray]
_ROWS_FOR_MANY_CLASSES = 8  # of the background: shap walks a forest once for each row and class


class ShapExplainer:
    """Explains rows of the view, whose `columns` are given, against a background in the same columns.

    Each member is explained in its own units, where that can be exact. Its values are then rescaled through
    its link, averaged with the other members', and rescaled through the calibration.
    """

    def __init__(
        self, ensemble: Ensemble, background: FloatArray, columns: Columns, calibration: Calibrator
    ) -> None:
        if ensemble.pipelines[0].output.width > 3 and len(background) > _ROWS_FOR_MANY_CLASSES:
            background = summarise(background, columns, 0, _ROWS_FOR_MANY_CLASSES)
        self._members = [_Member(pipeline, background, columns) for pipeline in ensemble.pipelines]
        self._calibration = calibration
        self.columns, self._places = united([member.features for member in self._members])

    @classmethod
    def of(cls, model: "TrackedClassifier") -> Self:
        """For `model.widen(prepared)`."""
        own = model.preparation.columns()
        # The view's other columns cannot reach the model, so any stand-in does.
        sources = np.zeros(model.width, dtype=np.int64)
        sources[model.positions] = np.arange(len(model.positions))
        names = [f"\0{position}" for position in range(model.width)]
        for position, name in zip(model.positions, own.names, strict=True):
            names[position] = name
        columns = replace(own.take(sources), names=tuple(names))
        return cls(model.ensemble, model.background, columns, model.calibration)

    def explain(self, matrix: FloatArray) -> Explanation:
        return self._calibrated(*self._raw(matrix), self._calibration.apply)

    def explain_units(self, matrices: Sequence[FloatArray], calibrate: Link) -> Explanation:
        """Each unit's raw score is the mean of its matrix's, and so are the values that add up to it."""
        parts = [self._raw(matrix) for matrix in matrices]
        values = np.array([each.mean(axis=0) for _, each, _ in parts])
        data = np.array([_summary(each, self.columns.categorical) for _, _, each in parts])
        return self._calibrated(parts[0][0], values, data, calibrate)

    def _raw(self, matrix: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        base = np.mean([member.base for member in self._members], axis=0)
        values = np.zeros((len(matrix), len(self.columns.names), len(base)))
        data = np.empty(values.shape[:2])
        for member, places in zip(self._members, self._places, strict=True):
            own, data[:, places] = member.explain(matrix)
            values[:, places] += own / len(self._members)
        return base, values, data

    def _calibrated(self, base: FloatArray, values: FloatArray, data: FloatArray, link: Link) -> Explanation:
        return Explanation(
            columns=self.columns,
            values=carried(values, base, link),
            data=data,
            base=np.tile(link(base), (len(data), 1)),
            rest=np.zeros((len(data), len(base))),
            rows=np.arange(len(data)),
            scale="calibrated probability",
            methods=tuple(dict.fromkeys(member.method for member in self._members)),
        )


def _summary(data: FloatArray, categorical: BoolArray) -> FloatArray:
    """Each feature's mean where it was measured. A category has one only if the samples agree."""
    is_mixed = categorical & (data != data[0]).any(axis=0)
    return np.where(is_mixed, np.nan, np.ma.masked_invalid(data).mean(axis=0).filled(np.nan))


class _Member:
    """One pipeline. Depth `d` is the matrix that enters its step number `d`."""

    def __init__(self, pipeline: "StudyPipeline", background: FloatArray, columns: Columns) -> None:
        self._pipeline = pipeline
        # A user's own transformer may do anything to the columns, so it is explained along with the model.
        foreign = [
            name not in STEPS and not isinstance(step, Selector) for name, step in pipeline.transformers
        ]
        self._steps = [step for _, step in pipeline.transformers[: [*foreign, True].index(True)]]
        self._columns = [columns]
        for step in self._steps:
            self._columns.append(columns_after(step, self._columns[-1]))
        self._named = max(
            (depth for depth, step in enumerate(self._steps, 1) if makes_features(step)), default=0
        )
        self._mixing = [
            depth for depth, step in enumerate(self._steps) if mixes(step) and depth >= self._named
        ]
        reaching = set(self._columns[[*self._mixing, -1][0]].names)
        known = self._columns[self._named]
        self.features = united([known.take(np.flatnonzero([name in reaching for name in known.names]))])[0]

        self._background = self._descend(background)
        attribution = None if any(foreign) else exact(pipeline.model, self._background[-1])
        if attribution is None:
            inputs = self._columns[-1]
            players = positions(inputs.names, united([inputs])[0])
            if (rows := background_rows(players.max() + 1)) < len(background):
                self._background = self._descend(summarise(background, columns, 0, rows))
            tail = make_pipeline(
                *(step for _, step in pipeline.transformers[len(self._steps) :]), pipeline.model
            )
            attribution = permuted(tail.predict_proba, self._background[-1], players)
        self._attribution = attribution
        self.base = self._probabilities(attribution.base[None])[0]
        self.method = attribution.method + (
            ", shared out from components to their inputs" if self._mixing else ""
        )

    def explain(self, matrix: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Values on the scale of the pipeline's probabilities, and the features' own values."""
        matrices = self._descend(matrix)
        values, names = self._attribution.values(matrices[-1]), self._columns[-1].names
        for depth in reversed(self._mixing):
            is_linear = self._attribution.is_linear and depth == len(self._steps) - 1
            values = by_name(values, names, self._columns[depth + 1])
            loadings = self._steps[depth].components_
            values = unmixed(values, loadings, matrices[depth], self._background[depth], is_linear)
            names = self._columns[depth].names
        values = carried(by_name(values, names, self.features), self._attribution.base, self._probabilities)
        return values, matrices[self._named][:, positions(self.features.names, self._columns[self._named])]

    def _descend(self, matrix: FloatArray) -> list[FloatArray]:
        matrices = [matrix]
        for step in self._steps:
            matrices.append(step.transform(matrices[-1]))
        return matrices

    def _probabilities(self, outputs: FloatArray) -> FloatArray:
        """With 0 for a class that the model never saw."""
        probabilities = np.zeros((len(outputs), self._pipeline.output.width))
        probabilities[:, self._pipeline.model.classes_] = self._attribution.link(outputs)
        return probabilities
