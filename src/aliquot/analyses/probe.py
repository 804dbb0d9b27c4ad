"""What an analysis runs on: the study's facts, and the means to refit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np

from aliquot.cohort.folds import Split
from aliquot.report.facts import Facts
from aliquot.runtime.sources import code_digest, modules_in, sources_digest
from aliquot.runtime.store import Store, digest, file_digest
from aliquot.search.candidates import Candidate, Scope, Step
from aliquot.search.grid import own_names
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.units import pooled

if TYPE_CHECKING:
    from aliquot.models.ensemble import Ensemble
    from aliquot.models.pipeline import StudyPipeline
    from aliquot.search.engine import Engine


SomeResult = TypeVar("SomeResult")


class Probe(Facts):
    @property
    def seed(self) -> int:
        return self.settings.validation.seed

    @property
    def folds(self) -> IntArray:
        """The search's first repeats: enough for an analysis that refits the winner many times."""
        return self.search.folds[:3]

    @cached_property
    def engine(self) -> "Engine":
        from aliquot.search.engine import Engine

        return Engine(self.cohort, self.study)

    def altered(self, **changes: Any) -> "Probe":
        """The same probe on a cohort with other labels, patients or views."""
        other = Probe(self.study)
        vars(other).update(cohort=replace(self.cohort, **changes), search=self.search, winner=self.winner)
        return other

    @cached_property
    def fold_fits(self) -> list[tuple[Split, "Ensemble"]]:
        from aliquot.explain.out_of_fold import fold_fits

        return fold_fits(self.study, self.cohort, self.search, self.winner)

    def held_out(self, candidate: Candidate, splits: Sequence[Split], title: str) -> FloatArray:
        """Raw scores (samples x columns) from splits with disjoint test rows; NaN where there is none."""
        raw = np.full((len(self.cohort.labels), self.cohort.target.output.width), np.nan)
        outcomes = self.engine.score([candidate], splits, title)[0] if splits else []
        for split, outcome in zip(splits, outcomes, strict=True):
            if not outcome.failure:
                raw[split.test] = outcome.scores
        return raw

    def per_unit(self, raw: FloatArray, folds: IntArray | None = None) -> FloatArray:
        """Raw scores (repeats x samples x columns), pooled as the winner's are if the study has units.

        Each sample's familiarity is judged by the other `folds`: by default, of the search's first repeat.
        """
        if self.cohort.units is None or not self.assessment.unit:
            return raw
        from aliquot.cohort.familiarity import held_out_reasons

        units, pooling = self.cohort.unit_numbers, self.assessment.unit.rule.pooling
        reasons = held_out_reasons(
            self.cohort, self.winner.view, self.search.folds[0] if folds is None else folds
        )
        unfamiliar = np.isin(np.arange(len(units)), list(reasons))
        return np.array([pooled(pooling, each, units, unfamiliar, units.max() + 1).raw for each in raw])

    def fit_steps(
        self, scope: Scope, steps: Sequence[Step], rows: Sequence[IntArray]
    ) -> list["StudyPipeline"]:
        """A pipeline's first steps alone, on each set of rows. The search stored the costly ones."""
        view, blocks = scope
        blank = Step("aliquot.models.blank.BlankModel", {"width": self.cohort.target.output.width})
        stump = Candidate(self.winner.name, view, tuple(steps), blank, blocks=blocks)
        return [ensemble.pipelines[0] for ensemble in self.engine.fit(stump, rows)]


def stored(run: Callable[[Probe], SomeResult]) -> Callable[[Probe], SomeResult]:
    """For a costly `run` that uses no calibration or threshold, so that a new one does not repeat it."""

    @wraps(run)
    def run_once(probe: Probe) -> SomeResult:
        store, key = Store(probe.study.cache / "analyses"), digest(run.__module__, _state(probe))
        if (result := store.get(key)) is None:
            result = run(probe)
            probe.study.confirm_inputs()
            store.put(key, result)
        return result

    return run_once


def _state(probe: Probe) -> str:
    cohort, search, study, settings = probe.cohort, probe.search, probe.study, probe.settings
    views = cohort.views.values()
    files = [*settings.data.external.values(), *settings.data.external_samples.values()]
    return digest(
        code_digest(),
        sources_digest(modules_in(study.root, own_names(settings.candidates))),
        settings.model_dump_json(include={"data", "prepare", "validation", "stress"}),
        settings.decision.allow_training_rows,
        settings.decision.unit,
        msgspec.json.encode([probe.winner, search.candidates, [view.preparation for view in views]]),
        *(cohort.labels, cohort.groups, cohort.ids, cohort.sites, search.folds),
        *(view.matrix for view in views),
        *(view.matrix for each in probe.externals.values() for view in each.cohort.views.values()),
        [file_digest(study.root / file) for file in files],
    )
