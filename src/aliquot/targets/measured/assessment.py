"""What the evidence amounts to, as it is saved and as the report reads it."""

from typing import Generic, Self, TypeVar

import msgspec

from aliquot.evidence.figures import CohortFigures
from aliquot.evidence.intervals import Estimate
from aliquot.evidence.leaderboard import LeaderboardRow
from aliquot.evidence.unit_findings import UnitFindings, beside_units
from aliquot.targets.base import Calibrator
from aliquot.targets.classes.assessment import Curve
from aliquot_scorer.targets.base import DecisionRule

CALIBRATION = "calibration"  # the kind of curve that shows what was observed, by what was predicted

C = TypeVar("C", bound=Calibrator)
R = TypeVar("R", bound=DecisionRule)


class MeasuredEvidence(CohortFigures, frozen=True):
    curves: dict[str, dict[str, Curve]]  # kind: title


class MeasuredAssessment(msgspec.Struct, Generic[C, R], frozen=True):
    winner: str
    calibration: C
    rule: R
    key: str  # of the headline in `metrics.json`
    evidence: MeasuredEvidence
    naive: float  # the best eligible candidate's criterion, on the rows that made it the best
    leaderboard: list[LeaderboardRow]  # best first
    draws: int
    notes: list[str]  # what a reader should know about these estimates, as sentences
    unit: UnitFindings | None = None  # with one, all of the above is per unit, and its "samples" are units
    samples: "MeasuredAssessment[C, R] | None" = None  # and this is the same winner's on single samples

    @property
    def corrected(self) -> Estimate:
        """The headline, corrected for the choice of the winner."""
        return self.evidence.overall.metrics[self.key]

    @property
    def of_samples(self) -> "MeasuredAssessment[C, R]":
        return self.samples or self

    def pooled(self, unit: UnitFindings, samples: Self) -> Self:
        evidence = self.evidence.per(unit.rule.name)
        return msgspec.structs.replace(self, evidence=evidence, unit=unit, samples=samples)

    def headline(self) -> dict[str, float]:
        """The figures of `metrics.json`."""
        own = self.evidence.flat()
        beside = beside_units(self.unit, own, self.samples.headline()) if self.unit and self.samples else {}
        return own | {f"{self.key}_naive": self.naive} | beside
