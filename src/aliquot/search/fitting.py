"""Fit many pipelines on one set of training rows, each shared prefix once."""

import inspect
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.cohort.folds import Split
from aliquot.estimators.notes import FitNote
from aliquot.models.ensemble import columns_after
from aliquot.models.protocols import Sampler, ScoresGrid, Selector
from aliquot.search.candidates import Step
from aliquot.search.environment import raise_if_environmental
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.evidence.scores import Labels
    from aliquot.models.pipeline import StudyPipeline
    from aliquot.targets.base import ModelOutput

Parts = tuple[tuple[str, Step], ...]  # a pipeline's steps and model, each with its key
Prefixes = dict[str, tuple[Any, tuple[str, ...]]]  # key of the steps so far: the last one fitted, its notes


@dataclass(frozen=True)
class TrainingData:
    """All that fitting reads of a cohort's view."""

    matrix: FloatArray
    labels: "Labels"
    groups: IntArray
    columns: Columns
    output: "ModelOutput"
    seed: int

    def walk(self, *settings: Any) -> "Walk":
        return Walk(self, *settings)


@dataclass(frozen=True)
class FitResult:
    """What one candidate did in one split."""

    scores: FloatArray | None = None  # test rows x columns
    failure: str | None = None
    notes: tuple[str, ...] = ()
    selected: tuple[str, ...] | None = None  # the features that its last selector kept
    pipeline: "StudyPipeline | None" = None  # kept when there are no test rows, or if asked
    informed: BoolArray | None = None  # in a study of blocks, the test rows that have any that it reads


@dataclass(frozen=True)
class State:
    """The training and test rows, part of the way down a pipeline."""

    train: FloatArray
    labels: "Labels"
    groups: IntArray
    test: FloatArray
    columns: Columns
    inputs: tuple[str, ...]
    are_inputs: bool = True  # whether each column still comes from the input of its name alone
    key: str = ""
    depth: int = 0
    steps: tuple[tuple[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
    selected: tuple[str, ...] | None = None
    covariates: FloatArray | None = None  # of the training rows, encoded; they are not among the columns


def fit_split(
    data: TrainingData,
    split: Split,
    pipelines: Mapping[str, Parts],
    known: Prefixes,
    kept: Collection[str] = (),
) -> tuple[dict[str, FitResult], Prefixes]:
    """Each pipeline's result by its key, and the costly prefixes: the `known` ones and any new."""
    walk = data.walk(dict(known), kept)
    with warnings.catch_warnings(record=True) as walk.caught:
        warnings.simplefilter("always")
        return dict(walk.descend(walk.start(split), list(pipelines.items()))), walk.prefixes


def through_steps(data: TrainingData, split: Split, parts: Parts, known: Prefixes) -> State:
    """The rows as the model, which is the last part, gets them."""
    walk = data.walk(dict(known))
    with warnings.catch_warnings(record=True) as walk.caught:
        state = walk.start(split)
        for key, step in parts[:-1]:
            state = walk._advance(state, key, step)
    return walk.model_state(state, parts[-1][1])


@dataclass
class Walk:
    """Depth first through the tree of pipelines, so that only one branch's matrices are in memory."""

    data: TrainingData
    prefixes: Prefixes
    kept: Collection[str] = ()  # the pipelines that are wanted fitted, beside their scores
    caught: list[warnings.WarningMessage] = field(default_factory=list)

    def start(self, split: Split) -> State:
        data, train = self.data, split.train
        return State(
            data.matrix[train], data.labels[train], data.groups[train],
            data.matrix[split.test], data.columns, data.columns.names,
        )  # fmt: skip

    def model_state(self, state: State, model: Step) -> State:
        return state

    def descend(
        self, state: State, pipelines: Sequence[tuple[str, Parts]]
    ) -> Iterator[tuple[str, FitResult]]:
        branches = defaultdict(list)
        for key, parts in pipelines:
            branches[parts[state.depth][0]].append((key, parts))
        grids: dict[str, dict[str, Step]] = defaultdict(dict)  # the models that follow, by their class
        for part_key, branch in branches.items():
            key, parts = branch[0]
            part = parts[state.depth][1]
            if len(parts) == state.depth + 1:
                grids[part.name][key] = part
                continue
            try:
                deeper = self._advance(state, part_key, part)
            except Exception as error:
                failure = failed(part, error)
                yield from ((key, failure) for key, _ in branch)
            else:
                yield from self.descend(deeper, branch)
        for grid in grids.values():
            yield from self._finish_grid(state, grid).items()

    def _advance(self, state: State, part_key: str, part: Step) -> State:
        key = f"{state.key}\n{part_key}"
        step, notes = self.prefixes.get(key) or (part.build(self.data.seed), None)
        state = replace(state, key=key, depth=state.depth + 1)
        if isinstance(step, Sampler):
            steps = (*state.steps, (part.name, part.build(self.data.seed)))
            return replace(self._resampled(state, step), steps=steps)
        if notes is None:
            _, notes = self._call(step, "fit", state)
            if part.entry.costly:
                self.prefixes[key] = step, notes
        columns = columns_after(step, state.columns)
        are_inputs = state.are_inputs and _keeps_columns_apart(part, step)
        return replace(
            state,
            train=step.transform(state.train),
            test=step.transform(state.test) if len(state.test) else state.test,
            columns=columns,
            inputs=tuple(dict.fromkeys(columns.names)) if are_inputs else state.inputs,
            are_inputs=are_inputs,
            steps=(*state.steps, (part.name, step)),
            notes=state.notes + notes,
            selected=columns.names if isinstance(step, Selector) else state.selected,
        )

    def _resampled(self, state: State, sampler: Any) -> State:
        (train, labels), notes = self._call(sampler, "fit_resample", state)
        # Synthetic rows belong to no patient; nor, for all we know, do those of a foreign sampler.
        sources = getattr(sampler, "sample_indices_", np.full(len(train), -1))
        groups = np.where(sources < 0, -1, state.groups[sources])
        return replace(state, train=train, labels=labels, groups=groups, notes=state.notes + notes)

    def _finish_grid(self, state: State, grid: Mapping[str, Step]) -> dict[str, FitResult]:
        """Settings of one model, which share their work if it has `score_grid`.

        A failure or a note belongs to one setting, so after either they are fitted one by one.
        """

        def one_by_one() -> dict[str, FitResult]:
            return {key: self._finish(state, part, key in self.kept) for key, part in grid.items()}

        models = [part.build(self.data.seed) for part in grid.values() if len(grid) > 1]
        if not (models and len(state.test) and isinstance(models[0], ScoresGrid)):
            return one_by_one()
        self.caught.clear()
        try:
            scores = models[0].score_grid(models, state.train, state.labels, state.test)
            together = [scored(state, self.data.output.widened(each, state.labels)) for each in scores]
        except Exception as error:
            raise_if_environmental(error, next(iter(grid.values())).name)
            results = one_by_one()
            if not any(each.failure for each in results.values()):
                raise  # no setting is to blame, so `score_grid` is
            return results
        return one_by_one() if any(map(_note, self.caught)) else dict(zip(grid, together, strict=True))

    def _finish(self, state: State, part: Step, is_kept: bool) -> FitResult:
        model, result = part.build(self.data.seed), FitResult()
        try:
            notes = state.notes + self._call(model, "fit", state)[1]
            if len(state.test):
                result = scored(state, self.data.output.scores(model, state.test))
        except Exception as error:
            return failed(part, error)
        if len(state.test) and not is_kept:
            return replace(result, notes=notes)
        from aliquot.models.pipeline import StudyPipeline

        steps = (*state.steps, (part.name, model))
        return replace(
            result,
            notes=notes,
            pipeline=StudyPipeline.of(steps, state.columns, state.inputs, self.data.output),
        )

    def _call(self, estimator: Any, method: str, state: State) -> tuple[Any, tuple[str, ...]]:
        """Fit with whichever extras the estimator takes, and collect its notes."""
        named = _parameters(getattr(type(estimator), method))
        extras = {name: getattr(state, name) for name in named & {"groups", "columns", "covariates"}}
        if "response" in named and hasattr(self.data.output, "response"):
            extras["response"] = self.data.output.response(state.labels)
        self.caught.clear()
        result = getattr(estimator, method)(state.train, state.labels, **extras)
        return result, tuple(dict.fromkeys(filter(None, map(_note, self.caught))))


def scored(state: State, scores: FloatArray) -> FitResult:
    if not np.isfinite(scores).all():
        raise ValueError("some of its scores are not numbers")
    return FitResult(scores, None, state.notes, state.selected)


def failed(part: Step, error: Exception) -> FitResult:
    raise_if_environmental(error, part.name)
    cause = str(error).strip().splitlines() or [type(error).__name__]
    return FitResult(failure=f"{part.name}: {cause[0]}")


def _keeps_columns_apart(part: Step, step: Any) -> bool:
    """Any other step may mix its columns, whatever it calls them; a user's own in particular."""
    return isinstance(step, Selector) or part.name in ("impute", "scale", "one-hot")


@cache
def _parameters(method: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(method).parameters)


def _note(warning: warnings.WarningMessage) -> str | None:
    if warning.category.__name__ == "ConvergenceWarning":
        return "The optimiser reached its limit of iterations before it converged."
    return str(warning.message) if issubclass(warning.category, FitNote) else None
