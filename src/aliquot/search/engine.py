"""Score or fit candidates on many sets of rows, in parallel, doing nothing that is already stored."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split
from aliquot.models.ensemble import Ensemble
from aliquot.runtime.parallel import as_finished, in_order
from aliquot.runtime.sources import digest_of
from aliquot.runtime.store import Store, digest
from aliquot.search import fitting
from aliquot.search.candidates import Candidate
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

    def score(
        self, candidates: Sequence[Candidate], splits: Sequence[Split], title: str = "Fitting", keep: int = 0
    ) -> list[list[FitResult]]:
        """Results by candidate, then split. A pipeline that fails in any split is left out of averages.

        The preferred candidate's fits in the first `keep` splits are stored, so that `fit` has them.
        """
        results = self._results(candidates, splits, title, keep)
        return [_averaged([results(member) for member in candidate.pipelines]) for candidate in candidates]

    def fit(self, candidate: Candidate, rows: Sequence[IntArray], title: str = "Refitting") -> list[Ensemble]:
        """The candidate fitted on each set of rows."""
        results = self._results([candidate], [Split(train, _NO_ROWS) for train in rows], title)
        return [_ensemble(candidate, fits) for fits in zip(*map(results, candidate.pipelines), strict=True)]

    def apply(
        self, function: Inspection[Result], candidate: Candidate, splits: Sequence[Split], title: str
    ) -> list[Result]:
        """`function(ensemble, view matrix, split)` for the candidate's fit on each split.

        It runs where the fit is made, so an ensemble of many pipelines neither travels nor is stored.
        """
        data, view_key = self._training_data[candidate.view]
        stored = [self._store.get(digest(view_key, split.train), {}) for split in splits]
        jobs = [
            (function, data, split, candidate, known) for split, known in zip(splits, stored, strict=True)
        ]
        return in_order(self._run(_inspect, jobs, title, [data]))

    def model_input(
        self, pipeline: Candidate, split: Split
    ) -> tuple[FloatArray, IntArray, IntArray, FloatArray]:
        """What its model is fitted on (rows, labels, groups; resampled), and the test rows that it scores."""
        data, view_key = self._training_data[pipeline.view]
        known = self._store.get(digest(view_key, split.train), {})
        state = through_steps(data, split, tuple((step.key, step) for step in pipeline.steps), known)
        return state.train, state.labels, state.groups, state.test

    def _results(
        self, candidates: Sequence[Candidate], splits: Sequence[Split], title: str, keep: int = 0
    ) -> "_FitResults":
        preferred = [member.key for each in candidates if each.preferred for member in each.pipelines]
        preferred_view = next((each.view for each in candidates if each.preferred), None)
        wanted: dict[str, dict[str, Parts]] = {}
        for member in (member for candidate in candidates for member in candidate.pipelines):
            parts = tuple((part.key, part) for part in member.parts)
            wanted.setdefault(member.view, {})[member.key] = parts
        table = _FitResults()
        jobs, places = [], []
        for view, pipelines in wanted.items():
            data, view_key = self._training_data[view]
            for position, split in enumerate(splits):
                prefixes_key = digest(view_key, split.train)
                results_key = digest(prefixes_key, split.test)
                done = self._store.get(results_key, {})
                table.setdefault(view, []).append(done)
                if missing := {key: parts for key, parts in pipelines.items() if key not in done}:
                    kept = preferred if position < keep and view == preferred_view else []
                    jobs.append((data, split, missing, self._store.get(prefixes_key, {}), kept))
                    places.append((done, results_key, prefixes_key))
        shared = [self._training_data[view][0] for view in wanted]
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
        shared: list[TrainingData],
    ) -> Iterator[tuple[int, Result]]:
        return as_finished(
            function, jobs, self._study.settings.compute, title, shared, self._study.imported_code()
        )

    @cached_property
    def _training_data(self) -> dict[str, tuple[TrainingData, str]]:
        """Each view as fitting reads it, with a hash of that and of the code."""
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


def _inspect(
    function: Inspection[Result], data: TrainingData, split: Split, candidate: Candidate, known: Prefixes
) -> Result:
    pipelines = {each.key: tuple((part.key, part) for part in each.parts) for each in candidate.pipelines}
    results, _ = fit_split(data, Split(split.train, _NO_ROWS), pipelines, known)
    return function(
        _ensemble(candidate, [results[each.key] for each in candidate.pipelines]), data.matrix, split
    )


def _ensemble(candidate: Candidate, fits: Sequence[FitResult]) -> Ensemble:
    if failure := next((fit.failure for fit in fits if fit.failure), None):
        raise InputError(
            f"The candidate {candidate.name!r} could not be refitted: {failure} "
            "Change or remove it under `candidates` in params.yaml."
        )
    return Ensemble(tuple(fit.pipeline for fit in fits if fit.pipeline))


class _FitResults(dict[str, list[dict[str, FitResult]]]):
    """By view, then split, then pipeline key."""

    def __call__(self, pipeline: Candidate) -> list[FitResult]:
        key = pipeline.key
        return [results[key] for results in self[pipeline.view]]


def _averaged(members: list[list[FitResult]]) -> list[FitResult]:
    sound = [member for member in members if not any(result.failure for result in member)]
    if len(sound) < 2:
        return (sound or members)[0]
    averages = []
    for results in zip(*sound, strict=True):
        selections = [result.selected for result in results if result.selected is not None]
        averages.append(
            replace(
                results[0],
                scores=np.mean(np.array([result.scores for result in results]), axis=0),
                notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
                # An average selects features only if all of its members do.
                selected=tuple(dict.fromkeys(sum(selections, ()))) if len(selections) == len(sound) else None,
            )
        )
    return averages
