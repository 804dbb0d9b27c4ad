"""Fit pipelines on some of a view's blocks. Their steps see no covariate, and their models see all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aliquot.cohort.folds import Split
from aliquot.features.block_columns import BlockColumns
from aliquot.features.covariates import Covariates
from aliquot.models.block_pipeline import BlockPipeline
from aliquot.search.candidates import Step
from aliquot.search.fitting import FitResult, State, TrainingData, Walk, failed, scored
from aliquot_scorer.arrays import BoolArray
from aliquot_scorer.kinds.base import COVARIATES, Columns

_SAMPLING_SETTINGS = ("max_features", "colsample_bytree", "colsample_bynode", "colsample_bylevel")


@dataclass(frozen=True)
class BlockData(TrainingData):
    blocks: tuple[str, ...]  # those that are read
    gapless: BoolArray  # the columns of kinds that have no gaps, unless the block is absent

    def walk(self, *settings: Any) -> "BlockWalk":
        return BlockWalk(self, *settings)


class BlockWalk(Walk):
    data: BlockData

    def start(self, split: Split) -> State:
        data, columns = self.data, self.data.columns
        is_read = np.isin(np.array(columns.blocks), data.blocks)
        goes_round = is_read & (np.array(columns.blocks) == COVARIATES) & (len(data.blocks) > 1)
        self._train, self._test = data.matrix[split.train], data.matrix[split.test]
        self._labels = data.labels[split.train]
        self._first = BlockColumns.of(self._train, columns, is_read & ~goes_round, data.gapless)
        self._covariates, rows = None, split.train
        if goes_round.any():
            self._covariates = Covariates.of(self._train, columns, np.flatnonzero(goes_round))
        else:
            rows = rows[self._first.has_any(self._train)]
        own = columns.take(self._first.get_support(indices=True))
        return State(
            self._first.transform(data.matrix[rows]), data.labels[rows], data.groups[rows],
            self._first.transform(self._test), own, own.names,
            steps=(("blocks", self._first),),
            covariates=self._covariates.transform(self._train) if self._covariates else None,
        )  # fmt: skip

    def model_state(self, state: State, model: Step) -> State:
        return self._rejoined(state, model)[0]

    def _resampled(self, state: State, sampler: Any) -> State:
        if self._covariates is None or state.covariates is None:
            return super()._resampled(state, sampler)
        if not getattr(sampler, "balances_classes", True):  # it alters copies of rows
            altered = super()._resampled(state, sampler)
            return replace(altered, covariates=state.covariates[sampler.sample_indices_])
        width = state.train.shape[1]  # a synthetic row needs synthetic covariates
        train = np.hstack([state.train, state.covariates])
        whole = replace(state, train=train, columns=_joined(state.columns, self._covariates.encoded))
        whole = super()._resampled(whole, sampler)
        own, covariates = np.hsplit(whole.train, [width])
        return replace(whole, train=own, covariates=covariates, columns=state.columns)

    def _finish_grid(self, state: State, grid: Mapping[str, Step]) -> dict[str, FitResult]:
        return {key: self._finish(state, part, key in self.kept) for key, part in grid.items()}

    def _finish(self, state: State, part: Step, is_kept: bool) -> FitResult:
        """The test rows pass the whole pipeline, which tells an absent block by its own inputs alone."""
        try:
            pipeline, notes = self._pipeline(state, part)
            result = FitResult(notes=notes)
            if len(self._test):
                result = scored(replace(state, notes=notes), pipeline.scores(self._test))
                result = replace(result, informed=pipeline.informs(self._test))
        except Exception as error:
            return failed(part, error)
        return replace(result, pipeline=pipeline) if is_kept or not len(self._test) else result

    def _pipeline(self, state: State, part: Step) -> tuple[BlockPipeline, tuple[str, ...]]:
        state, covariates = self._rejoined(state, part)
        model = part.build(self.data.seed)
        notes = state.notes + self._call(model, "fit", state)[1]
        is_of_classes = hasattr(model, "classes_") and self._labels.dtype.kind == "i"
        if is_of_classes and len(model.classes_) < len(np.unique(self._labels)):
            raise ValueError("no patient of one class has its block")
        first = self._first.watching(np.isin(self.data.columns.names, state.inputs), self._train)
        steps = (("blocks", first), *state.steps[1:], (part.name, model))
        pipeline = BlockPipeline.of(steps, state.columns, state.inputs, self.data.output)
        pipeline.covariates, pipeline.usual = covariates, np.zeros(self.data.output.width)
        if not covariates:
            pipeline.usual = self.data.output.scores(model, state.train).mean(axis=0)
        return pipeline, notes

    def _rejoined(self, state: State, model: Step) -> tuple[State, Covariates | None]:
        if self._covariates is None or state.covariates is None:
            return state, None
        samples_columns = any(model.setting(name) is not None for name in _SAMPLING_SETTINGS)
        covariates = self._covariates.beside(state.train, samples_columns)
        has_test = len(self._test) > 0
        rejoined = replace(
            state,
            train=np.hstack([state.train, covariates.weighted(state.covariates)]),
            test=np.hstack([state.test, covariates.transform(self._test)]) if has_test else state.test,
            columns=_joined(state.columns, covariates.columns),
            inputs=(*state.inputs, *dict.fromkeys(covariates.encoded.names)),
        )
        return rejoined, covariates


def _joined(own: Columns, covariates: Columns) -> Columns:
    return Columns(
        own.names + covariates.names,
        np.concatenate([own.categorical, covariates.categorical]),
        titles=own.titles,
        blocks=(own.blocks or ("",) * len(own.names)) + (COVARIATES,) * len(covariates.names),
        block_axis=None
        if own.block_axis is None
        else np.pad(own.block_axis, (0, len(covariates.names)), constant_values=np.nan),
    )
