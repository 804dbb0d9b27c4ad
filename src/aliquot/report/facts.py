"""Everything that a section may report on, read when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import msgspec

from aliquot.cohort.cohort import Cohort
from aliquot.evidence.statuses import Statuses
from aliquot.export.external import External, load_externals
from aliquot.report.account import Account, account_of
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.bundle import Bundle, read_bundle

if TYPE_CHECKING:
    from aliquot.evidence.scores import Scores
    from aliquot.models.tracked import TrackedModel
    from aliquot.search.candidates import Candidate
    from aliquot.search.result import SearchResult
    from aliquot.targets.base import Assessed

Own = TypeVar("Own")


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

    @property
    def unit(self) -> str:
        """What the headline counts."""
        return self.settings.decision.unit

    @cached_property
    def account(self) -> Account:
        return account_of(self.cohort.target, self.settings)

    @cached_property
    def class_names(self) -> list[str]:
        """The target's strata, which for a diagnosis are its classes."""
        return self.account.stratum_names

    @property
    def name_of_class(self) -> dict[str, str]:
        return dict(zip(self.cohort.target.stratum_names, self.class_names, strict=True))

    @property
    def class_members(self) -> dict[str, BoolArray]:
        return {name: self.cohort.strata == code for code, name in enumerate(self.class_names)}

    @cached_property
    def search(self) -> "SearchResult":
        from aliquot.search.result import SearchResult

        return SearchResult.load(self.study.search)

    @cached_property
    def scores(self) -> "Scores":
        return self.search.scores(self.cohort, self.settings.decision.allow_training_rows)

    @cached_property
    def assessment(self) -> "Assessed":
        return self.cohort.target.load_assessment(self.study.assessment)

    def assessed(self, form: type[Own]) -> Own:
        """The assessment, for a target's own analyses."""
        assert isinstance(self.assessment, form)
        return self.assessment

    @cached_property
    def winner(self) -> "Candidate":
        return self.search.candidate(self.assessment.winner)

    @cached_property
    def out_of_fold(self) -> FloatArray:
        """The winner's calibrated scores: repeats x samples x columns."""
        return self.assessment.of_samples.calibration.apply(self.raw_out_of_fold)

    @cached_property
    def answers(self) -> tuple[Cohort, FloatArray]:
        """The cohort with a row for each unit, and those rows' scores in the first repeat."""
        if not (unit := self.assessment.unit):
            return self.cohort, self.out_of_fold[0]
        from aliquot.cohort.familiarity import held_out_reasons
        from aliquot.cohort.units import unit_answers

        unfamiliar = held_out_reasons(self.cohort, self.winner.view, self.search.folds[0])
        return unit_answers(self.cohort, self.raw_out_of_fold[0], unfamiliar, unit.rule)[:2]

    @property
    def raw_out_of_fold(self) -> FloatArray:
        return self.search.raw[self.search.candidates.index(self.winner)]

    @cached_property
    def model(self) -> "TrackedModel":
        """The tracked model. Loading it imports its libraries, which can take seconds."""
        from aliquot.tracking.model_folder import load_model

        return load_model(self.study.tracked_model)

    @cached_property
    def bundle(self) -> Bundle:
        return read_bundle(self.study.bundle)

    @cached_property
    def externals(self) -> dict[str, External]:
        return load_externals(self.study, self.cohort.target) if self.settings.data.external else {}

    @cached_property
    def statuses(self) -> Statuses:
        """Those of the first repeat's held-out samples."""
        return msgspec.json.decode(self.study.statuses.read_bytes(), type=Statuses)

    @property
    def has_calls(self) -> bool:
        """Whether the scorer picks one of a few predictions, such as a class or a risk group."""
        return len({each.prediction for each in self.assessment.rule.answers}) > 1

    @property
    def is_censored(self) -> bool:
        """Then the strata say who was followed long enough, and are no outcomes to compare."""
        return self.cohort.target.ranking(self.cohort.labels)[1] is not None

    @property
    def has_spectral_axis(self) -> bool:
        return self.cohort.views[self.winner.view].preparation.columns().axis is not None

    @property
    def has_pictures(self) -> bool:
        """Whether the model reads images."""
        return self.bundle.manifest.preparation.traits.has_pictures

    def pipeline_with(self, step: str) -> "Candidate | None":
        """The winner's pipeline that has this step, or else the first candidate's."""
        pipelines = (member for each in (self.winner, *self.search.candidates) for member in each.pipelines)
        return next((each for each in pipelines if any(part.name == step for part in each.steps)), None)
