"""Score or fit candidates on many sets of rows, in parallel, doing nothing that is already stored."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split
from aliquot.models.ensemble import Ensemble, mixed
from aliquot.runtime.parallel import as_finished, in_order
from aliquot.runtime.sources import digest_of
from aliquot.runtime.store import Store, digest
from aliquot.search import fitting, fusion
from aliquot.search.candidates import Candidate, Scope, Step
from aliquot.search.fitting import FitResult, Parts, Prefixes, TrainingData, fit_split, through_steps
from aliquot.study.folder import StudyFolder
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError

_NO_ROWS = np.empty(0, dtype=np.int64)

Result = TypeVar("Result")
Inspection = Callable[[Ensemble, FloatArray, Split], Result]


class Engine:
    def __init__(self, cohort: Cohort, study: StudyFolder) -> None:
        self.cohort = cohort
        self._study = study
        self._store = Store(study.cache / "fits")
        self._scoped: dict[Scope, tuple[TrainingData, str]] = {}

    def score(
        self, candidates: Sequence[Candidate], splits: Sequence[Split], title: str = "Fitting", keep: int = 0
    ) -> list[list[FitResult]]:
        """Results by candidate, then split. A pipeline that fails in any split is left out of averages.

        The preferred candidate's fits in the first `keep` splits are stored, so that `fit` has them.
        """
        results = self._results(candidates, splits, title, keep)
        scored = []
        for candidate in candidates:
            members = [results(member) for member in candidate.pipelines]
            if candidate.fused:
                scored.append(self._fused(candidate, members, splits, title))
            else:
                scored.append(_averaged(members))
        return scored

    def fit(self, candidate: Candidate, rows: Sequence[IntArray], title: str = "Refitting") -> list[Ensemble]:
        """The candidate fitted on each set of rows."""
        results = self._results([candidate], [Split(train, _NO_ROWS) for train in rows], title)
        by_rows = zip(*map(results, candidate.pipelines), strict=True)
        return list(map(partial(_ensemble, candidate), by_rows, self._weights(candidate, rows, title)))

    def apply(
        self, function: Inspection[Result], candidate: Candidate, splits: Sequence[Split], title: str
    ) -> list[Result]:
        """`function(ensemble, view matrix, split)` for the candidate's fit on each split.

        It runs where the fit is made, so an ensemble of many pipelines neither travels nor is stored.
        """
        scopes = {each.scope: self._training_data(each.scope) for each in candidate.pipelines}
        data = {scope: own for scope, (own, _) in scopes.items()}
        weights, jobs = self._weights(candidate, [split.train for split in splits], title), []
        for split, own in zip(splits, weights, strict=True):
            known = {
                scope: self._store.get(digest(key, split.train), {}) for scope, (_, key) in scopes.items()
            }
            jobs.append((function, data, split, candidate, known, own))
        return in_order(self._run(_inspect, jobs, title, [data]))

    def model_input(
        self, pipeline: Candidate, split: Split
    ) -> tuple[FloatArray, IntArray, IntArray, FloatArray]:
        """What its model is fitted on (rows, labels, groups; resampled), and the test rows that it scores."""
        data, view_key = self._training_data(pipeline.scope)
        state = through_steps(
            data, split, _parts(pipeline), self._store.get(digest(view_key, split.train), {})
        )
        return state.train, state.labels, state.groups, state.test

    def _fused(
        self, candidate: Candidate, members: list[list[FitResult]], splits: Sequence[Split], title: str
    ) -> list[FitResult]:
        is_sound = [not any(result.failure for result in member) for member in members]
        if not any(is_sound):
            return members[0]
        sound = msgspec.structs.replace(candidate, members=tuple(compress(candidate.members, is_sound)))
        weights = self._weights(sound, [split.train for split in splits], title)
        return list(map(_combined, zip(*compress(members, is_sound), strict=True), weights))

    def _weights(self, candidate: Candidate, rows: Sequence[IntArray], title: str) -> list[FloatArray | None]:
        """Of a fusion's pipelines, for each set of training rows. The inner folds' scores are stored."""
        if not candidate.fused:
            return [None] * len(rows)
        cohort, seed = self.cohort, self._study.settings.validation.seed
        inner = [fusion.inner_splits_of(cohort, train, seed) for train in rows]
        results = self._results([candidate], list(chain(*inner)), f"{title}, to weigh the blocks")
        by_split = zip(*map(results, candidate.pipelines), strict=True)
        return [
            fusion.member_weights(candidate, cohort, splits, list(islice(by_split, len(splits))), seed)
            for splits in inner
        ]

    def _results(
        self, candidates: Sequence[Candidate], splits: Sequence[Split], title: str, keep: int = 0
    ) -> "_FitResults":
        preferred: dict[Scope, list[str]] = defaultdict(list)
        wanted: dict[Scope, dict[str, Parts]] = defaultdict(dict)
        for candidate in candidates:
            for member in candidate.pipelines:
                wanted[member.scope][member.key] = _parts(member)
                preferred[member.scope] += [member.key] * candidate.preferred
        table = _FitResults()
        jobs, places = [], []
        for scope, pipelines in wanted.items():
            data, view_key = self._training_data(scope)
            table[scope] = []
            for position, split in enumerate(splits):
                prefixes_key = digest(view_key, split.train)
                results_key = digest(prefixes_key, split.test)
                done = self._store.get(results_key, {})
                table[scope].append(done)
                if missing := {key: parts for key, parts in pipelines.items() if key not in done}:
                    kept = preferred[scope] if position < keep else []
                    jobs.append((data, split, missing, self._store.get(prefixes_key, {}), kept))
                    places.append((done, results_key, prefixes_key))
        shared = [self._training_data(scope)[0] for scope in wanted]
        if jobs:
            _load_for_workers(part for each in candidates for own in each.pipelines for part in own.parts)
        for job, (results, prefixes) in self._run(fit_split, jobs, title, shared):
            done, results_key, prefixes_key = places[job]
            self._study.confirm_code()
            if fits := {
                key: each for key, each in results.items() if each.pipeline and each.scores is not None
            }:
                fits_key = digest(prefixes_key, _NO_ROWS)
                self._store.put(fits_key, self._store.get(fits_key, {}) | fits)
            done.update(results | {key: replace(each, pipeline=None) for key, each in fits.items()})
            if prefixes:
                self._store.put(prefixes_key, prefixes)
            # A failure is tried again in the next run: its cause may lie outside all that the key holds.
            self._store.put(results_key, {key: each for key, each in done.items() if not each.failure})
        return table

    def _run(
        self,
        function: Callable[..., Result],
        jobs: Sequence[tuple[Any, ...]],
        title: str,
        shared: list[Any],
    ) -> Iterator[tuple[int, Result]]:
        return as_finished(
            function, jobs, self._study.settings.compute, title, shared, self._study.imported_code()
        )

    def _training_data(self, scope: Scope) -> tuple[TrainingData, str]:
        """A view's blocks as fitting reads them, with a hash of that and of the code."""
        if scope not in self._scoped:
            data, key = self._views[scope[0]]
            self._scoped[scope] = (
                _of_blocks(data, key, self.cohort, *scope) if data.columns.blocks else (data, key)
            )
        return self._scoped[scope]

    @cached_property
    def _views(self) -> dict[str, tuple[TrainingData, str]]:
        cohort, output, seed = self.cohort, self.cohort.target.output, self._study.settings.validation.seed
        # Each step's key holds its own code.
        code = [digest_of(Path(inspect.getfile(each))) for each in (fitting, type(output))]
        by_view = {}
        for name, view in cohort.views.items():
            columns = view.preparation.columns()
            data = TrainingData(view.matrix, cohort.labels, cohort.groups, columns, output, seed)
            meaning = columns.names, columns.categorical, columns.axis, dict(columns.titles)
            key = digest(code, repr(output), view.matrix, cohort.labels, cohort.groups, *meaning, seed)
            by_view[name] = data, key
        return by_view


def _load_for_workers(parts: Iterable[Step]) -> None:
    """What a first fit loads. Forked workers inherit it, where each would otherwise load it for itself."""
    for module in {"aliquot.models.pipeline", *(name for part in parts for name in part.entry.loads)}:
        with suppress(Exception):  # the fit meets it again, and says what it means
            import_module(module)
    from aliquot.models.sine import sine_in_place

    sine_in_place(np.empty(0))  # numba sets itself up for whichever function is called first


def _of_blocks(
    data: TrainingData, key: str, cohort: Cohort, view: str, blocks: tuple[str, ...]
) -> tuple[TrainingData, str]:
    from aliquot.search import block_fitting

    gapless = np.zeros(data.matrix.shape[1], dtype=bool)
    for block in blocks_of(cohort, view):
        gapless[block.positions] = not block.traits.allows_gaps
    blocks, code = blocks or tuple(data.columns.by_block()), digest_of(Path(block_fitting.__file__))
    scoped = block_fitting.BlockData(**vars(data), blocks=blocks, gapless=gapless)
    return scoped, digest(key, code, blocks, data.columns.blocks, gapless, data.columns.block_axis)


def _parts(pipeline: Candidate) -> Parts:
    return tuple((part.key, part) for part in pipeline.parts)


def _inspect(
    function: Inspection[Result],
    data: dict[Scope, TrainingData],
    split: Split,
    candidate: Candidate,
    known: dict[Scope, Prefixes],
    weights: FloatArray | None,
) -> Result:
    results = {}
    for scope, own in data.items():
        pipelines = {each.key: _parts(each) for each in candidate.pipelines if each.scope == scope}
        results[scope], _ = fit_split(own, Split(split.train, _NO_ROWS), pipelines, known[scope])
    fits = [results[each.scope][each.key] for each in candidate.pipelines]
    return function(_ensemble(candidate, fits, weights), own.matrix, split)


def _ensemble(candidate: Candidate, fits: Sequence[FitResult], weights: FloatArray | None) -> Ensemble:
    """Without the pipelines that have no weight, so that their blocks are not asked for."""
    fits = fits if weights is None else list(compress(fits, weights))
    if failure := next((fit.failure for fit in fits if fit.failure), None):
        raise InputError(
            f"The candidate {candidate.name!r} could not be refitted: {failure} "
            "Change or remove it under `candidates` in params.yaml."
        )
    pipelines = tuple(fit.pipeline for fit in fits if fit.pipeline)
    if weights is None:
        return Ensemble(pipelines)
    arms = tuple(member.arm for member in compress(candidate.members, weights))
    return Ensemble(pipelines, tuple(filter(None, weights.tolist())), arms)


class _FitResults(dict[Scope, list[dict[str, FitResult]]]):
    """By scope, then split, then pipeline key."""

    def __call__(self, pipeline: Candidate) -> list[FitResult]:
        key = pipeline.key
        return [results[key] for results in self[pipeline.scope]]


def _averaged(members: list[list[FitResult]]) -> list[FitResult]:
    sound = [member for member in members if not any(result.failure for result in member)]
    if len(sound) < 2:
        return (sound or members)[0]
    return [_combined(results) for results in zip(*sound, strict=True)]


def _combined(results: Sequence[FitResult], weights: FloatArray | None = None) -> FitResult:
    selections = [result.selected for result in results if result.selected is not None]
    scores, informed = (
        np.array([each.scores for each in results]),
        np.array([each.informed for each in results]),
    )
    return replace(
        results[0],
        scores=scores.mean(axis=0) if weights is None else mixed(scores, informed, weights),
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
        # An average selects features only if all of its members do.
        selected=tuple(dict.fromkeys(sum(selections, ()))) if len(selections) == len(results) else None,
    )
