"""What the evidence amounts to, as it is saved and as the report reads it."""

from typing import Generic, Self, TypeVar

import msgspec

from aliquot.evidence.intervals import Estimate, flat
from aliquot.evidence.leaderboard import LeaderboardRow
from aliquot.evidence.unit_findings import UnitFindings, beside_units
from aliquot.targets.base import Calibrator
from aliquot.targets.classes.assessment import Curve
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.units import SAMPLE

CALIBRATION = "calibration"  # the kind of curve that shows what was observed, by what was predicted

C = TypeVar("C", bound=Calibrator)
R = TypeVar("R", bound=DecisionRule)


class Measures(msgspec.Struct, frozen=True):
    """The figures of some samples. One that they leave undefined is left out."""

    samples: int
    patients: int
    class_samples: list[int]  # of each stratum
    class_patients: list[int]
    metrics: dict[str, Estimate]  # by the keys of `metrics.json`
    unit: str = SAMPLE  # what its "samples" are


class Findings(msgspec.Struct, frozen=True):
    """All that is estimated on one cohort, whether by cross-validation or with a frozen model."""

    overall: Measures
    subgroups: dict[str, dict[str, Measures]]  # column: level
    curves: dict[str, dict[str, Curve]]  # kind: title

    def flat(self, prefix: str = "") -> dict[str, float]:
        """As `metrics.json` has them."""
        counts = {f"{prefix}samples": self.overall.samples, f"{prefix}patients": self.overall.patients}
        return counts | flat(self.overall.metrics, prefix)

    def per(self, unit: str) -> "Findings":
        """With the name of what it counts."""
        replace = msgspec.structs.replace
        subgroups = {
            column: {level: replace(each, unit=unit) for level, each in levels.items()}
            for column, levels in self.subgroups.items()
        }
        return Findings(replace(self.overall, unit=unit), subgroups, self.curves)


class MeasuredAssessment(msgspec.Struct, Generic[C, R], frozen=True):
    winner: str
    calibration: C
    rule: R
    key: str  # of the headline in `metrics.json`
    evidence: Findings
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
