"""Classes as a target. The estimates are imported when they are asked for, as numba is slow to load."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from aliquot.evidence.patients import Counts, Patients
from aliquot.targets.base import GateFigures, HeldOut, Labelling, Live, Measure, Paired, Part, Target
from aliquot.targets.classes.assessment import Assessment, Evidence, Performance, compared_keys
from aliquot.targets.classes.calibration import Calibration
from aliquot.targets.classes.labels import assign_labels
from aliquot.targets.classes.output import ClassProbabilities
from aliquot.targets.classes.portfolio import members
from aliquot.targets.classes.rule import cross_calibrated
from aliquot_scorer.errors import listing
from aliquot_scorer.targets.classes import ClassRule, predicted_classes
from aliquot_scorer.units import Pooling

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path

    from aliquot.evidence.choice import ModelChoice
    from aliquot.evidence.intervals import Estimate
    from aliquot.study.data import Data
    from aliquot.study.kinds import Traits
    from aliquot.study.settings import Decision
    from aliquot.targets.recalibration import Metrics, Observed, Recalibrator
    from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
    from aliquot_scorer.io.table import Table

_FOCAL_SHARES = (0.1, 0.02)


class Classes(Target, frozen=True, tag="classes"):
    """A label is a position in `classes`, and a score is a class's probability."""

    classes: tuple[str, ...]  # of two, the positive one is last

    figures: ClassVar[GateFigures] = GateFigures(
        "auc", "AUC", 0.5, ("sensitivity", "specificity"), "balanced_accuracy"
    )
    baseline: ClassVar[Part] = "logistic", {"C": 1.0}
    evidence: ClassVar[type[Evidence]] = Evidence
    is_classifier: ClassVar[bool] = True
    has_classes: ClassVar[bool] = True
    own_settings: ClassVar[tuple[str, ...]] = (
        "data.positive",
        "data.classes",
        "decision.threshold",
        "decision.min_sensitivity",
        "decision.prevalence",
        "decision.coverage",
        "stress.oversampling_seeds",
        "explain.surrogate_depth",
        "explain.band_importance",
        "report.prior_category",
        "gates.rate_tolerance",
    )

    @classmethod
    def read(cls, sheet: Table, data: Data, known: Self | None) -> tuple[Self, Labelling]:
        column, frozen = sheet.position(data.label), known.classes if known else ()
        labelling = assign_labels(sheet.text(column), data, lambda row: sheet.where(row, column), frozen)
        return cls(labelling.stratum_names), labelling

    @classmethod
    def of(cls, rule: ClassRule) -> Self:
        return cls(rule.classes)

    @property
    def description(self) -> str:
        order = " in no order" * (len(self.classes) > 2)
        return f"{len(self.classes)} classes{order}: {listing(self.classes)}"

    def idle_settings(self, decision: Decision) -> dict[str, str]:
        reason = f"it is for two classes, and of these {len(self.classes)} the likeliest is called"
        keys = ("threshold", "min_sensitivity", "prevalence") if len(self.classes) > 2 else ()
        return {f"decision.{key}": reason for key in keys}

    @property
    def purpose(self) -> str:
        return f"tells {self.classes} apart"

    def outcome_columns(self, labels: IntArray) -> dict[str, list[Any]]:
        return {"label": [self.classes[label] for label in labels]}

    def strata(self, labels: IntArray) -> IntArray:
        return labels

    @property
    def stratum_names(self) -> tuple[str, ...]:
        return self.classes

    def outcome_text(self, label: int) -> str:
        return self.classes[label]

    def is_right(self, rule: ClassRule, scores: FloatArray, labels: IntArray) -> BoolArray:
        return predicted_classes(scores, rule.threshold) == labels

    @property
    def output(self) -> ClassProbabilities:
        return ClassProbabilities(len(self.classes))

    def portfolio(self, traits: Traits | None, samples: int, width: int) -> dict[str, tuple[Part, ...]]:
        return members(traits, samples, width)

    def poolings(self) -> list[Pooling]:
        """A disease may show in few samples: the most like the positive class, or the least like any."""
        ends = [
            (f"least like {name!r}", -row)
            for name, row in zip(self.classes, np.eye(len(self.classes)), strict=True)
        ]
        if len(self.classes) == 2:
            ends = [(f"most like {self.classes[1]!r}", np.array([0.0, 1.0]))]
        return super().poolings() + [
            Pooling(f"the mean of the {share:.0%} of scores that are {words}", share, tuple(towards.tolist()))
            for share in _FOCAL_SHARES
            for words, towards in ends
        ]

    def criterion(self, raw: FloatArray, labels: IntArray, units: IntArray, weights: Counts) -> FloatArray:
        from aliquot.targets.classes.auc import weighted_auc

        return weighted_auc(raw, labels, units, weights)

    def interval(self, value: float, draws: FloatArray, patients: Patients) -> Estimate:
        from aliquot.targets.classes.auc import auc_estimate

        return auc_estimate(value, draws, patients)

    def assess(
        self, choice: ModelChoice, decision: Decision, parameters: int, subgroups: Mapping[str, StrArray]
    ) -> Assessment:
        from aliquot.targets.classes.assess import assess

        return assess(choice, self.classes, decision, parameters, subgroups)

    def assess_frozen(
        self,
        rule: ClassRule,
        observed: Observed,
        subgroups: Mapping[str, StrArray],
        decision: Decision,
        seed: int,
    ) -> Evidence:
        from aliquot.targets.classes.frozen import assess_frozen

        cohort, calls = observed[:3], (rule.classes, rule.threshold, rule.cutoffs)
        return assess_frozen(*cohort, *calls, subgroups, decision.prevalence, seed)

    def assess_held_out(
        self, held_out: HeldOut, parts: Sequence[IntArray], decision: Decision, seed: int
    ) -> list[Performance]:
        from aliquot.targets.classes.frozen import held_out_performance

        return held_out_performance(held_out, parts, self.classes, decision, seed)

    def load_assessment(self, path: Path) -> Assessment:
        return Assessment.load(path)

    def cross_calibrated(self, choice: ModelChoice) -> FloatArray:
        return cross_calibrated(choice.scores.raw[choice.winner], choice.scores.folds, choice.patients)

    def further_measures(self, labels: IntArray, decision: Decision) -> list[Measure]:
        from aliquot.targets.classes.measures import measures

        return measures(labels, len(self.classes), decision)

    def rescaling(self, raw: FloatArray, labels: IntArray, groups: IntArray) -> Calibration:
        width = len(self.classes)
        patients = Patients.of(labels, groups, width).per_class
        return Calibration.fit(raw.reshape(-1, width), np.tile(labels, len(raw)), patients)

    def compared_keys(self) -> list[str]:
        return compared_keys(self.classes)

    def fewest_patients(self, labels: IntArray, groups: IntArray) -> int:
        return int(Patients.of(labels, groups, len(self.classes)).per_class.min())

    def paired(
        self, rules: list[ClassRule], scores: list[FloatArray], labels: IntArray, groups: IntArray
    ) -> Paired:
        from aliquot.targets.classes.paired import FrozenScores, paired_changes, rank_alike

        first, second = map(FrozenScores, scores, (rule.threshold for rule in rules))
        return Paired(paired_changes(first, second, labels, groups, self.classes), rank_alike(*scores))

    def labels_of(self, values: Sequence[Any]) -> tuple[IntArray, BoolArray]:
        labels = np.array([self.classes.index(each) if each in self.classes else -1 for each in values], int)
        return labels, labels >= 0

    def frozen_metrics(self, rule: ClassRule, observed: Observed, decision: Decision, seed: int) -> Metrics:
        from aliquot.targets.classes.frozen import frozen_metrics

        return frozen_metrics(rule, observed, decision.prevalence, seed)

    def recalibrator(self) -> Recalibrator:
        from aliquot.targets.classes.recalibration import ClassRecalibrator

        return ClassRecalibrator(self.classes)

    @property
    def watched(self) -> tuple[str, ...]:
        if len(self.classes) > 2:
            return "auc", "balanced_accuracy", "accuracy", "calibration_slope"
        return "auc", "sensitivity", "specificity", "calibration_slope", "calibration_intercept"

    def in_use(
        self, rule: ClassRule, scores: FloatArray, labels: IntArray, groups: IntArray, is_selected: bool
    ) -> Live:
        from aliquot.targets.classes.live import live_figures

        return live_figures(rule, scores, labels, groups, is_selected)
