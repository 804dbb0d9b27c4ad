"""What the evidence amounts to, as it is saved and as the report reads it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec

from aliquot.evidence.figures import CohortFigures, Figures
from aliquot.evidence.intervals import Estimate
from aliquot.evidence.leaderboard import LeaderboardRow
from aliquot.evidence.unit_findings import UnitFindings, beside_units
from aliquot.targets.classes.calibration import Calibration
from aliquot_scorer.targets.classes import ClassRule
from aliquot_scorer.units import SAMPLE


class Performance(Figures, frozen=True, kw_only=True):
    """How well some samples, or some patients, are classified.

    `metrics` has `auc`, `average_precision`, `sensitivity`, `specificity`, `ppv`, `npv`, `accuracy`,
    `balanced_accuracy`, `f1`, `mcc` and `brier`, and for a whole cohort `calibration_slope` and
    `calibration_intercept`. One that is undefined, such as the AUC of one class, is left out, and so is
    a predictive value that would rest on a handful of calls. They are the positive class's, or with more
    than two classes the mean of `by_class`; but accuracy, balanced accuracy (the mean sensitivity) and MCC
    come from the whole confusion matrix.
    """

    prevalence: float | None  # at which `ppv` and `npv` hold; None with more than two classes
    by_class: dict[str, dict[str, Estimate]]  # each class against the rest; of two, the positive one
    confusion: list[list[Estimate]]  # [truth][call] in samples; expected counts under cross-validation


class Curve(msgspec.Struct, frozen=True):
    """Points, with a pointwise 95% band."""

    x: list[float]
    y: list[float]
    low: list[float]
    high: list[float]


class Curves(msgspec.Struct, frozen=True):
    """One class against the rest."""

    roc: Curve  # sensitivity by 1 - specificity
    precision_recall: Curve  # precision by recall
    calibration: Curve  # the observed share by the mean probability, in bins
    net_benefit: Curve  # by threshold probability; treating nobody has 0
    treat_all: list[float]  # the net benefit of treating everyone, at the same thresholds


class Sets(msgspec.Struct, frozen=True):
    """How the conformal sets behave."""

    coverage: dict[str, Estimate]  # by class: the share of its samples whose set holds it


class Evidence(CohortFigures, frozen=True):
    """All that is estimated on one cohort, whether by cross-validation or with a frozen model."""

    overall: Performance
    per_patient: Performance | None  # mean probabilities of the patients with one label, given replicates
    subgroups: dict[str, dict[str, Performance]]  # column: level; predictive values at the level's own mix
    curves: dict[str, Curves]  # with the keys of `overall.by_class`
    sets: Sets | None
    patient_roc: dict[str, Curve] = {}  # of the patients in `per_patient`, with the same keys

    def flat(self, prefix: str = "") -> dict[str, float]:
        return flat_metrics(self, prefix)

    def per(self, unit: str) -> Self:
        """Without means over patients, which the scorer of a unit never gives."""
        if unit == SAMPLE:
            return self
        return msgspec.structs.replace(super().per(unit), per_patient=None, patient_roc={})


class SampleSize(msgspec.Struct, frozen=True):
    """Riley's minimum number of patients for a regression on this many parameters."""

    needed: int
    criteria: tuple[int, int, int]  # for little shrinkage, little optimism, a precise overall risk
    parameters: int
    auc: float  # the anticipated one
    r_squared: float  # Cox and Snell's, as that AUC implies
    prevalence: float  # of the positive class, or the rarest of more than two


class Assessment(msgspec.Struct, frozen=True):
    winner: str
    classes: tuple[str, ...]
    calibration: Calibration
    threshold: float | None  # None with more than two classes, where the likeliest class is called
    cutoffs: tuple[float, ...]  # the least probability that keeps each class in the conformal set
    evidence: Evidence
    naive_auc: float  # the best eligible candidate's, on the rows that made it the best
    leaderboard: list[LeaderboardRow]  # best first
    sample_size: SampleSize
    draws: int
    notes: list[str]  # what a reader should know about these estimates, as sentences
    unit: UnitFindings | None = None  # with one, all of the above is per unit, and its "samples" are units
    samples: "Assessment | None" = None  # and this is the same winner's on single samples

    @classmethod
    def load(cls, path: Path) -> Self:
        return msgspec.json.decode(path.read_bytes(), type=cls)

    @property
    def auc(self) -> Estimate:
        """The headline, corrected for the choice of the winner."""
        return self.evidence.overall.metrics["auc"]

    @property
    def corrected(self) -> Estimate:
        return self.auc

    @property
    def naive(self) -> float:
        return self.naive_auc

    @property
    def rule(self) -> ClassRule:
        return ClassRule(self.classes, self.threshold, self.cutoffs)

    @property
    def of_samples(self) -> "Assessment":
        return self.samples or self

    def pooled(self, unit: UnitFindings, samples: "Assessment") -> "Assessment":
        return msgspec.structs.replace(
            self, evidence=self.evidence.per(unit.rule.name), unit=unit, samples=samples
        )

    def _beside_units(self) -> dict[str, float]:
        if not (self.unit and self.samples):
            return {}
        return beside_units(self.unit, flat_metrics(self.evidence), self.samples.headline())

    def headline(self) -> dict[str, float]:
        """The figures of `metrics.json`."""
        threshold = {} if self.threshold is None else {"threshold": self.threshold}
        rates = {  # of more than two classes, whose means may hide the collapse of one
            class_key(name, rate): figures[rate].value
            for name, figures in self.evidence.overall.by_class.items()
            for rate in ("sensitivity", "specificity")
            if len(self.classes) > 2 and rate in figures
        }
        return (
            flat_metrics(self.evidence)
            | rates
            | {"auc_naive": self.naive_auc}
            | threshold
            | self._beside_units()
        )


def class_key(name: str, figure: str) -> str:
    """The key in `metrics.json` of one class's figure."""
    return f"class_{name}_{figure}"


def compared_keys(classes: Sequence[str]) -> list[str]:
    """The figures by which two models are compared."""
    rates = ("sensitivity", "specificity")
    by_class = [class_key(name, rate) for rate in rates for name in classes if len(classes) > 2]
    return ["auc", "balanced_accuracy", *rates, *by_class]


def flat_metrics(evidence: Evidence, prefix: str = "") -> dict[str, float]:
    """`samples`, `patients`, `auc`, `auc_low`, `auc_high`, ..., and the same as `patient_auc`, ..."""
    estimates = dict(evidence.overall.metrics)
    if evidence.per_patient:
        estimates |= {f"patient_{name}": value for name, value in evidence.per_patient.metrics.items()}
    if evidence.sets:
        estimates["least_coverage"] = min(evidence.sets.coverage.values(), key=lambda each: each.value)
    flat: dict[str, float] = {"samples": evidence.overall.samples, "patients": evidence.overall.patients}
    for name, estimate in estimates.items():
        flat |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return {prefix + name: value for name, value in flat.items()}
