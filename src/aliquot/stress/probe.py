"""What a stress test works with. Whatever is slow to load is loaded when it is first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split
from aliquot.evidence.leaderboard import winner_name
from aliquot.search.candidates import Candidate, Step
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.models.pipeline import StudyPipeline
    from aliquot.search.engine import Engine


@dataclass(frozen=True)
class Probe:
    study: StudyFolder
    cohort: Cohort
    search: SearchResult
    winner: Candidate

    @classmethod
    def load(cls, study: StudyFolder) -> "Probe":
        from aliquot.cohort.storage import load_cohort

        search = SearchResult.load(study.search)
        winner = search.candidate(winner_name(study.winner))
        return cls(study, load_cohort(study.cohort), search, winner)

    @property
    def settings(self) -> Settings:
        return self.study.settings

    @property
    def seed(self) -> int:
        return self.settings.validation.seed

    @property
    def raw(self) -> FloatArray:
        """The winner's out-of-fold scores from the search: repeats x samples x classes."""
        return self.search.raw[self.search.candidates.index(self.winner)]

    @property
    def folds(self) -> IntArray:
        """The search's first repeats: enough for a test that refits the winner many times."""
        return self.search.folds[:3]

    @cached_property
    def engine(self) -> "Engine":
        from aliquot.search.engine import Engine

        return Engine(self.cohort, self.study)

    def altered(self, **changes: Any) -> "Probe":
        """The same probe on a cohort with other labels, patients or views."""
        return replace(self, cohort=replace(self.cohort, **changes))

    def held_out(self, candidate: Candidate, splits: Sequence[Split], title: str) -> FloatArray:
        """Raw scores (samples x classes) from splits with disjoint test rows; NaN where there is none."""
        raw = np.full((len(self.cohort.labels), len(self.cohort.classes)), np.nan)
        outcomes = self.engine.score([candidate], splits, title)[0] if splits else []
        for split, outcome in zip(splits, outcomes, strict=True):
            if not outcome.failure:
                raw[split.test] = outcome.scores
        return raw

    def fit_steps(self, view: str, steps: Sequence[Step], rows: Sequence[IntArray]) -> list["StudyPipeline"]:
        """A pipeline's first steps alone, on each set of rows. The search stored the costly ones."""
        stump = Candidate(self.winner.name, view, tuple(steps), Step("sklearn.dummy.DummyClassifier"))
        return [ensemble.pipelines[0] for ensemble in self.engine.fit(stump, rows)]
