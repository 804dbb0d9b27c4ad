"""SHAP values of a fitted candidate, in its user's feature names and on the scale that its user sees."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot.explain.attribution import ShapMethod, background_rows, exact, permuted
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
_ROWS_FOR_MANY_CLASSES = 8  # of the background, as the work grows with rows times classes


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
        self._members: list[_Member] = []
        self._member_of: list[int] = []  # for each pipeline
        for pipeline in ensemble.pipelines:
            if ensemble.weights or not (self._members and self._members[-1].takes_in(pipeline)):
                self._members.append(_Member(pipeline, background, columns))
            self._member_of.append(len(self._members) - 1)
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
        shares = np.zeros((len(self._members), len(matrix), 1))
        np.add.at(shares, self._member_of, self._ensemble.shares(matrix)[..., None])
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
    """A pipeline, or several that it has taken in. Depth `d` is the matrix that enters step number `d`."""

    def __init__(self, pipeline: "StudyPipeline", background: FloatArray, columns: Columns) -> None:
        self._pipeline, self._joined = pipeline, [pipeline]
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
        self._exact = None if any(foreign) else exact(pipeline.model, self._inputs(self._background))
        self._players = np.concatenate(united([self._columns[-1], *self._beside])[1])
        if not self._exact and (rows := background_rows(self._players.max() + 1)) < len(background):
            self._background = self._descend(summarise(background, columns, 0, rows))

    def takes_in(self, other: "StudyPipeline") -> bool:
        """Join a model of its kind behind the very same steps, such as that of another oversampling seed.

        Permutation SHAP then explains their mean, which gives the mean of their values in one go.
        """
        own = self._pipeline
        steps, others = ([id(step) for _, step in each.transformers] for each in (own, other))
        if is_alike := (
            not self._exact
            and type(other.model) is type(own.model)
            and steps == others
            and other.covariates is own.covariates
            and other.inputs == own.inputs
            and not exact(other.model, self._inputs(self._background))
        ):
            self._joined.append(other)
        return is_alike

    @cached_property
    def _attribution(self) -> ShapMethod:
        return self._exact or permuted(self._tail, self._inputs(self._background), self._players)

    @property
    def method(self) -> str:
        return self._attribution.method + ", shared out from components to their inputs" * bool(self._mixing)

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
        base = np.tile(self._scores(self._attribution.base[None]), (len(matrix), 1))
        if (lacks := ~self._pipeline.informs(matrix)).any():
            base[lacks] = np.mean([each.scores(matrix[lacks]) for each in self._joined], axis=0)
            values[lacks], own[lacks] = 0, np.nan
        return base, values, np.hstack([own, matrix[:, self._positions]])

    def _inputs(self, matrices: list[FloatArray]) -> FloatArray:
        return self._pipeline.with_covariates(matrices[-1], matrices[0])

    def _tail(self, inputs: FloatArray) -> FloatArray:
        """The model, after a user's own steps, which covariates go round too."""
        rows, beside = np.hsplit(inputs, [len(self._columns[-1].names)])
        for _, step in self._pipeline.transformers[len(self._steps) :]:
            rows = step.transform(rows)
        rows = np.hstack([rows, beside]) if self._beside else rows
        return np.mean([each.output.scores(each.model, rows) for each in self._joined], axis=0)

    def _descend(self, matrix: FloatArray) -> list[FloatArray]:
        matrices = [matrix]
        for step in self._steps:
            matrices.append(step.transform(matrices[-1]))
        return matrices

    def _scores(self, outputs: FloatArray) -> FloatArray:
        """With 0 for a class or a grade that the model never saw."""
        if not self._exact:
            return outputs
        seen = getattr(self._pipeline.model, "classes_", np.empty(0))
        return self._pipeline.output.widened(self._attribution.link(outputs), seen)
