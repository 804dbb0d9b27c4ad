"""Fit many pipelines on one set of training rows, each shared prefix once."""

import inspect
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from aliquot.folds import Split
from aliquot.models.chain import Chain, class_probabilities, columns_after
from aliquot.notes import FitNote
from aliquot.search.candidates import Step
from aliquot.search.environment import raise_if_environmental
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.prepare.base import Columns

Parts = tuple[tuple[str, Step], ...]  # a pipeline's steps and model, each with its key
Prefixes = dict[str, tuple[Any, tuple[str, ...]]]  # key of the steps so far: the last one fitted, its notes


@dataclass(frozen=True)
class Material:
    """All that fitting reads of a cohort's view."""

    matrix: FloatArray
    labels: IntArray
    groups: IntArray
    columns: Columns
    classes: int
    seed: int


@dataclass(frozen=True)
class Outcome:
    """What one candidate did in one split."""

    probabilities: FloatArray | None = None  # test rows x classes
    failure: str | None = None
    notes: tuple[str, ...] = ()
    selected: tuple[str, ...] | None = None  # the features that its last selector kept
    chain: Chain | None = None  # kept when there are no test rows, or if asked


@dataclass(frozen=True)
class _State:
    """The training and test rows, part of the way down a pipeline."""

    train: FloatArray
    labels: IntArray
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


def fit_split(
    material: Material,
    split: Split,
    pipelines: Mapping[str, Parts],
    known: Prefixes,
    kept: Collection[str] = (),
) -> tuple[dict[str, Outcome], Prefixes]:
    """Each pipeline's outcome by its key, and the costly prefixes: the `known` ones and any new."""
    walk = _Walk(material, dict(known), kept)
    with warnings.catch_warnings(record=True) as walk.caught:
        warnings.simplefilter("always")
        return dict(walk.descend(_start(material, split), list(pipelines.items()))), walk.prefixes


def through_steps(material: Material, split: Split, steps: Parts, known: Prefixes) -> _State:
    """The rows as a model after these steps gets them."""
    walk, state = _Walk(material, dict(known)), _start(material, split)
    with warnings.catch_warnings(record=True) as walk.caught:
        for key, step in steps:
            state = walk._advance(state, key, step)
    return state


def _start(material: Material, split: Split) -> _State:
    train, columns = split.train, material.columns
    return _State(
        material.matrix[train], material.labels[train], material.groups[train],
        material.matrix[split.test], columns, columns.names,
    )  # fmt: skip


@dataclass
class _Walk:
    """Depth first through the tree of pipelines, so that only one branch's matrices are in memory."""

    material: Material
    prefixes: Prefixes
    kept: Collection[str] = ()  # the pipelines whose chain is wanted beside their scores
    caught: list[warnings.WarningMessage] = field(default_factory=list)

    def descend(self, state: _State, pipelines: Sequence[tuple[str, Parts]]) -> Iterator[tuple[str, Outcome]]:
        branches = defaultdict(list)
        for key, parts in pipelines:
            branches[parts[state.depth][0]].append((key, parts))
        firsts = (branch[0] for branch in branches.values())
        together = self._finish_together(state, {k: p[-1][1] for k, p in firsts if len(p) == state.depth + 1})
        for part_key, branch in branches.items():
            key, parts = branch[0]
            part = parts[state.depth][1]
            try:
                if len(parts) == state.depth + 1:
                    yield key, together.get(key) or self._finish(state, part, key in self.kept)
                    continue
                deeper = self._advance(state, part_key, part)
            except Exception as error:
                raise_if_environmental(error, part.name)
                cause = str(error).strip().splitlines() or [type(error).__name__]
                yield from ((key, Outcome(failure=f"{part.name}: {cause[0]}")) for key, _ in branch)
            else:
                yield from self.descend(deeper, branch)

    def _advance(self, state: _State, part_key: str, part: Step) -> _State:
        key = f"{state.key}\n{part_key}"
        step, notes = self.prefixes.get(key) or (part.build(self.material.seed), None)
        state = replace(state, key=key, depth=state.depth + 1)
        if hasattr(step, "fit_resample"):
            (train, labels), notes = self._call(step, "fit_resample", state)
            # Synthetic rows belong to no patient; nor, for all we know, do those of a foreign sampler.
            sources = getattr(step, "sample_indices_", np.full(len(train), -1))
            groups = np.where(sources < 0, -1, state.groups[sources])
            return replace(state, train=train, labels=labels, groups=groups, notes=state.notes + notes)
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
            selected=columns.names if hasattr(step, "get_support") else state.selected,
        )

    def _finish(self, state: _State, part: Step, is_kept: bool) -> Outcome:
        model, classes = part.build(self.material.seed), self.material.classes
        notes = state.notes + self._call(model, "fit", state)[1]
        chain = Chain(state.steps, model, state.columns, state.inputs, classes)
        if not len(state.test):
            return Outcome(notes=notes, chain=chain)
        probabilities = class_probabilities(model, state.test, classes)
        if not np.isfinite(probabilities).all():
            raise ValueError("some of its probabilities are not numbers")
        return Outcome(probabilities, None, notes, state.selected, chain if is_kept else None)

    def _finish_together(self, state: _State, models: Mapping[str, Step]) -> dict[str, Outcome]:
        """The outcomes of models whose class can share work among its settings, through `score_grid`."""
        grids: dict[str, list[str]] = defaultdict(list)
        for key, part in models.items() if len(state.test) else ():
            grids[part.name].append(key)
        outcomes = {}
        for keys in (keys for keys in grids.values() if len(keys) > 1):
            # One bad setting must not fail its neighbours: they are then fitted one by one.
            with suppress(ValueError, TypeError, FitNote):
                grid = [models[key].build(self.material.seed) for key in keys]
                if not hasattr(grid[0], "score_grid"):
                    continue
                scores = np.zeros((len(grid), len(state.test), self.material.classes))
                scores[..., np.unique(state.labels)] = grid[0].score_grid(
                    grid, state.train, state.labels, state.test
                )
                for key, probabilities in zip(keys, scores, strict=True):
                    outcomes[key] = Outcome(probabilities, None, state.notes, state.selected)
        return outcomes

    def _call(self, estimator: Any, method: str, state: _State) -> tuple[Any, tuple[str, ...]]:
        """Fit with whichever of `groups` and `columns` the estimator takes, and collect its notes."""
        extras = {name: getattr(state, name) for name in _extras(getattr(type(estimator), method))}
        self.caught.clear()
        result = getattr(estimator, method)(state.train, state.labels, **extras)
        return result, tuple(dict.fromkeys(filter(None, map(_note, self.caught))))


def _keeps_columns_apart(part: Step, step: Any) -> bool:
    """Any other step may mix its columns, whatever it calls them; a user's own in particular."""
    return hasattr(step, "get_support") or part.name in ("impute", "scale", "one-hot")


@cache
def _extras(method: Callable[..., Any]) -> set[str]:
    return {"groups", "columns"} & set(inspect.signature(method).parameters)


def _note(warning: warnings.WarningMessage) -> str | None:
    if warning.category.__name__ == "ConvergenceWarning":
        return "The optimiser reached its limit of iterations before it converged."
    return str(warning.message) if issubclass(warning.category, FitNote) else None
