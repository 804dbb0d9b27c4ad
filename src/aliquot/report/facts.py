"""Everything that a section may report on, read when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from aliquot.cohort.cohort import Cohort
from aliquot.report.wording import class_names
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot_scorer.arrays import BoolArray, FloatArray

if TYPE_CHECKING:
    from aliquot.evidence.scores import Scores
    from aliquot.models.tracked import TrackedClassifier
    from aliquot.search.candidates import Candidate
    from aliquot.search.result import SearchResult
    from aliquot.targets.classes.assessment import Assessment, Evidence
    from aliquot_scorer.scorer import Scorer

Result = TypeVar("Result")


@dataclass(frozen=True)
class External:
    cohort: Cohort  # one view, as the bundle prepares it
    probabilities: FloatArray  # the bundle's, samples x classes
    evidence: "Evidence"


@dataclass(frozen=True)
class Facts:
    study: StudyFolder

    @property
    def settings(self) -> Settings:
        return self.study.settings

    @cached_property
    def cohort(self) -> Cohort:
        from aliquot.cohort.storage import load_cohort

        return load_cohort(self.study.cohort)

    @cached_property
    def class_names(self) -> list[str]:
        """The classes as a reader needs them: `mal = 1` for a bare `1`."""
        return class_names(self.settings.data.label, self.cohort.classes)

    @property
    def name_of_class(self) -> dict[str, str]:
        return dict(zip(self.cohort.classes, self.class_names, strict=True))

    @property
    def class_members(self) -> dict[str, BoolArray]:
        return {name: self.cohort.labels == code for code, name in enumerate(self.class_names)}

    @cached_property
    def search(self) -> "SearchResult":
        from aliquot.search.result import SearchResult

        return SearchResult.load(self.study.search)

    @cached_property
    def scores(self) -> "Scores":
        return self.search.scores(self.cohort, self.settings.decision.allow_training_rows)

    @cached_property
    def assessment(self) -> "Assessment":
        from aliquot.targets.classes.assessment import Assessment

        return Assessment.load(self.study.assessment)

    @cached_property
    def winner(self) -> "Candidate":
        return self.search.candidate(self.assessment.winner)

    @cached_property
    def out_of_fold(self) -> FloatArray:
        """The winner's calibrated probabilities: repeats x samples x classes."""
        return self.assessment.calibration.apply(self.raw_out_of_fold)

    @property
    def raw_out_of_fold(self) -> FloatArray:
        return self.search.raw[self.search.candidates.index(self.winner)]

    @cached_property
    def model(self) -> "TrackedClassifier":
        """The tracked model. Loading it imports its libraries, which can take seconds."""
        from aliquot.tracking.model_folder import load_model

        return load_model(self.study.tracked_model)

    @cached_property
    def scorer(self) -> "Scorer":
        from aliquot_scorer.scorer import Scorer

        return Scorer.load(self.study.bundle)

    @cached_property
    def externals(self) -> dict[str, External]:
        return {name: self._external(name) for name in self.settings.data.external}

    def _external(self, name: str) -> External:
        from aliquot.cohort.build import read_external
        from aliquot.targets.classes.frozen import assess_frozen

        manifest = self.scorer.manifest
        cohort = read_external(self.study, name, self.scorer.preparation, self.cohort.target)
        (view,) = cohort.views.values()
        probabilities = self.scorer.outputs(view.matrix)
        evidence = assess_frozen(
            probabilities,
            cohort.labels,
            cohort.groups,
            manifest.target.classes,
            manifest.target.threshold,
            manifest.target.cutoffs,
            cohort.subgroups,
            self.settings.decision.prevalence,
            self.settings.validation.seed,
        )
        return External(cohort, probabilities, evidence)

    def stress(self, name: str, kind: type[Result]) -> Result | None:
        """The result of `stress/<name>.py`, if it ran."""
        return _saved(self.study.stress / f"{name}.json", kind)

    def explanation(self, name: str, kind: type[Result]) -> Result | None:
        """The result of `explain/<name>.py`, if it ran."""
        return _saved(self.study.explanations / f"{name}.json", kind)


def _saved(path: Path, kind: type[Result]) -> Result | None:
    return msgspec.json.decode(path.read_bytes(), type=kind) if path.exists() else None
