"""What the comparisons found."""

from typing import Literal

import msgspec

from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.evidence.intervals import Estimate, flat
from aliquot.report.wording import slugs
from aliquot.runtime import packing
from aliquot.study.folder import StudyFolder
from aliquot_scorer.kinds.base import COVARIATES

Role = Literal["block", "comparator"]
Verdict = Literal["better", "unclear", "worse"]


class Rivalry(msgspec.Struct, frozen=True):
    """The winner and one rival, on the patients who have the rival's inputs."""

    role: Role
    name: str
    patients: int
    is_partial: bool  # others lack those inputs
    own: Estimate  # the rival's criterion
    changes: dict[str, Estimate]  # the winner's figures less the rival's, by key
    verdict: Verdict  # of the winner, by the criterion
    is_winner: bool = False  # the rival is the model that ships

    @property
    def is_covariates(self) -> bool:
        return (self.role, self.name) == ("block", COVARIATES)


class ComparedFigure(msgspec.Struct, frozen=True):
    key: str
    title: str
    meaning: str = ""


class AddedValue(AnalysisResult):
    figures: list[ComparedFigure]  # the criterion comes first
    covariates: list[str]
    internal: list[Rivalry]
    external: dict[str, list[Rivalry]]  # by cohort, without the rivals that it cannot feed

    @property
    def criterion(self) -> ComparedFigure:
        return self.figures[0]

    def metrics(self) -> Metrics:
        stems = self._stems()
        cohorts = zip(slugs(self.external, "_"), self.external.values(), strict=True)
        found: dict[str, float] = {}
        for prefix, comparisons in [("", self.internal), *((f"external_{s}_", own) for s, own in cohorts)]:
            for each in comparisons:
                stem = stems[each.role, each.name]
                found |= flat({self.criterion.key: each.own}, f"{prefix}{stem}_")
                found |= flat(
                    each.changes, prefix + ("added_" if each.is_covariates else f"added_to_{stem}_")
                )
        return found

    def _stems(self) -> dict[tuple[Role, str], str]:
        rivals = [(each.role, each.name) for each in self.internal]
        return dict(zip(rivals, slugs(map(" ".join, rivals), "_"), strict=True))


def load_added_value(study: StudyFolder) -> AddedValue | None:
    return packing.load(study.added_value, AddedValue | None)  # type: ignore[arg-type]
