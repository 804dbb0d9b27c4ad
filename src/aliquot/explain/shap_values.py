"""SHAP values of a fitted candidate, in its user's feature names and on the scale that its user sees."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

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
    from aliquot.models.tracked import TrackedModel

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
        self._ensemble, self._calibration = ensemble, calibration
        self.columns, self._places = united([member.features for member in self._members])

    @classmethod
    def of(cls, model: "TrackedModel") -> Self:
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
        return self._calibrated(
            np.array([each.mean(axis=0) for each, _, _ in parts]), values, data, calibrate
        )

    def _raw(self, matrix: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """A row has its own base, as it is scored by the members whose blocks it has."""
        base = np.zeros((len(matrix), self._ensemble.pipelines[0].output.width))
        values = np.zeros((len(matrix), len(self.columns.names), base.shape[1]))
        data = np.empty(values.shape[:2])
        shares = self._ensemble.shares(matrix)[..., None]
        for member, places, share in zip(self._members, self._places, shares, strict=True):
            own_base, own, data[:, places] = member.explain(matrix)
            base += own_base * share
            values[:, places] += own * share[..., None]
        return base, values, data

    def _calibrated(self, base: FloatArray, values: FloatArray, data: FloatArray, link: Link) -> Explanation:
        return Explanation(
            columns=self.columns,
            values=carried(values, base, link),
            data=data,
            base=link(base),
            rest=np.zeros_like(base),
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
        self._own = united([known.take(np.flatnonzero([name in reaching for name in known.names]))])[0]
        covariates = pipeline.covariates
        self._beside = [covariates.columns] if covariates else []
        self._positions = covariates.positions if covariates else np.empty(0, dtype=np.int64)
        self.features = united([self._own, *self._beside])[0]

        self._background = self._descend(background)
        attribution = None if any(foreign) else exact(pipeline.model, self._inputs(self._background))
        self._is_exact = attribution is not None
        if attribution is None:
            players = np.concatenate(united([self._columns[-1], *self._beside])[1])
            if (rows := background_rows(players.max() + 1)) < len(background):
                self._background = self._descend(summarise(background, columns, 0, rows))
            attribution = permuted(self._tail, self._inputs(self._background), players)
        self._attribution = attribution
        self._base = self._scores(attribution.base[None])[0]
        self.method = attribution.method + (
            ", shared out from components to their inputs" if self._mixing else ""
        )

    def explain(self, matrix: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Bases and values on the scale of the pipeline's scores, and the features' own values."""
        matrices = self._descend(matrix)
        names = self._columns[-1].names
        values, beside = np.split(self._attribution.values(self._inputs(matrices)), [len(names)], axis=1)
        for depth in reversed(self._mixing):
            is_linear = self._attribution.is_linear and depth == len(self._steps) - 1
            values = by_name(values, names, self._columns[depth + 1])
            loadings = self._steps[depth].components_
            values = unmixed(values, loadings, matrices[depth], self._background[depth], is_linear)
            names = self._columns[depth].names
        if self._beside:
            values, names = np.hstack([values, beside]), names + self._beside[0].names
        values = carried(by_name(values, names, self.features), self._attribution.base, self._scores)
        own = matrices[self._named][:, positions(self._own.names, self._columns[self._named])]
        base = np.tile(self._base, (len(matrix), 1))
        if (lacks := ~self._pipeline.informs(matrix)).any():
            base[lacks], values[lacks], own[lacks] = self._pipeline.scores(matrix[lacks]), 0, np.nan
        return base, values, np.hstack([own, matrix[:, self._positions]])

    def _inputs(self, matrices: list[FloatArray]) -> FloatArray:
        return self._pipeline.with_covariates(matrices[-1], matrices[0])

    def _tail(self, inputs: FloatArray) -> FloatArray:
        """The model, after a user's own steps, which covariates go round too."""
        rows, beside = np.hsplit(inputs, [len(self._columns[-1].names)])
        for _, step in self._pipeline.transformers[len(self._steps) :]:
            rows = step.transform(rows)
        return self._pipeline.output.scores(
            self._pipeline.model, np.hstack([rows, beside]) if self._beside else rows
        )

    def _descend(self, matrix: FloatArray) -> list[FloatArray]:
        matrices = [matrix]
        for step in self._steps:
            matrices.append(step.transform(matrices[-1]))
        return matrices

    def _scores(self, outputs: FloatArray) -> FloatArray:
        """With 0 for a class or a grade that the model never saw."""
        if not self._is_exact:
            return outputs
        seen = getattr(self._pipeline.model, "classes_", np.empty(0))
        return self._pipeline.output.widened(self._attribution.link(outputs), seen)
