"""Ordered grades as a target. The figures are imported when they are asked for, as numba is slow to load."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from aliquot.evidence.intervals import newcombe, wilson
from aliquot.evidence.patients import Counts, Patients
from aliquot.targets.base import GateFigures, Labelling, Measure, Part, Quantity
from aliquot.targets.classes.calibration import Calibration
from aliquot.targets.classes.labels import unknown_labels
from aliquot.targets.measured.assessment import MeasuredAssessment
from aliquot.targets.measured.target import MeasuredTarget
from aliquot.targets.number.values import MANY_VALUES
from aliquot.targets.ordered.grades import assign_grades, evident_order, merged_strata
from aliquot.targets.ordered.keys import cut_key
from aliquot.targets.ordered.output import GradeProbabilities
from aliquot.targets.ordered.portfolio import members
from aliquot.targets.ordered.rule import tail_cutoff
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.spelling import unify
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.targets.ordered import GradeRule
from aliquot_scorer.units import Pooling

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from aliquot.study.data import Data
    from aliquot.study.kinds import Traits
    from aliquot.study.settings import Decision
    from aliquot.targets.measured.estimates import Measured
    from aliquot.targets.portfolios import Members
    from aliquot.targets.recalibration import Recalibrator
    from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
    from aliquot_scorer.io.table import Table

_FOCAL_SHARES = (0.1, 0.02)


class Ordered(MeasuredTarget, frozen=True, tag="ordered"):
    """A label is a position in `grades`, and a score is a grade's probability."""

    grades: tuple[str, ...]  # lowest first
    grade_strata: tuple[int, ...]  # a rare grade shares its neighbour's

    figures: ClassVar[GateFigures] = GateFigures("c_index", "C-index", 0.5)
    baseline: ClassVar[Part] = "cumulative-logit", {}
    is_classifier: ClassVar[bool] = True
    own_settings: ClassVar[tuple[str, ...]] = "data.order", "data.classes", "decision.coverage"
    stored: ClassVar[Any] = MeasuredAssessment[Calibration, GradeRule]

    @classmethod
    def read(cls, sheet: Table, data: Data, known: Self | None) -> tuple[Self, Labelling]:
        column, frozen = sheet.position(data.label), known.grades if known else ()
        found = assign_grades(sheet.text(column), data, lambda row: sheet.where(row, column), frozen)
        if known is None:
            is_given, patients = found.labels >= 0, cls.patients_in(sheet, data)
            known = cls(found.stratum_names, merged_strata(found.labels[is_given], patients[is_given]))
            if not known.cuts:
                raise InputError(
                    f"{sheet.where(0, column)}: too few patients differ in their grade. It takes "
                    f"{FEWEST_PATIENTS} with a lower one and {FEWEST_PATIENTS} with a higher one."
                )
        return known, found._replace(stratum_names=known.stratum_names)

    @classmethod
    def of(cls, rule: GradeRule) -> Self:
        return cls(rule.classes, tuple(range(len(rule.classes))))

    @classmethod
    def proposal(cls, cells: Sequence[str]) -> str | None:
        labels = set(unify(cells)) - {""}
        if len(labels := labels - unknown_labels(labels)) > MANY_VALUES or len(labels) < 3:
            return None
        if not (order := evident_order(labels)):
            return None
        return f"If the labels are grades, {' < '.join(order)}, give `--target ordered` to use their order."

    @property
    def description(self) -> str:
        return f"{len(self.grades)} ordered grades: {' < '.join(self.grades)}"

    @property
    def settled(self) -> dict[str, list[str]]:
        return {"order": list(self.grades)}

    @property
    def purpose(self) -> str:
        return f"grades as {' < '.join(self.grades)}"

    @property
    def stratum_names(self) -> tuple[str, ...]:
        ends = 0, *self.cuts, len(self.grades)
        return tuple(" or ".join(self.grades[start:stop]) for start, stop in pairwise(ends))

    @property
    def cuts(self) -> list[int]:
        """The grades from which a stratum starts. A cut beside a rare grade gets no figures."""
        return [1 + int(at) for at in np.flatnonzero(np.diff(self.grade_strata))]

    def outcome_columns(self, labels: IntArray) -> dict[str, list[Any]]:
        return {"label": [self.grades[label] for label in labels]}

    def outcome_text(self, label: int) -> str:
        return self.grades[label]

    @property
    def explained(self) -> Quantity:
        note = (
            f"The grades count from 0 for “{self.grades[0]}” to {len(self.grades) - 1} for "
            f"“{self.grades[-1]}”."
        )
        return Quantity("expected grade", tuple(map(float, range(len(self.grades)))), note)

    def is_right(self, rule: GradeRule, scores: FloatArray, labels: IntArray) -> BoolArray:
        return np.equal(rule.calls(scores)[0], labels)

    def strata(self, labels: IntArray) -> IntArray:
        return np.array(self.grade_strata)[labels]

    @property
    def output(self) -> GradeProbabilities:
        return GradeProbabilities(len(self.grades))

    def portfolio(self, traits: Traits | None, samples: int, width: int) -> Members:
        return members(traits, samples, width)

    def poolings(self) -> list[Pooling]:
        """A tumour is often graded by its worst part."""
        towards = self.explained.weights
        return super().poolings() + [
            Pooling(f"the mean of the {share:.0%} of scores with the highest expected grade", share, towards)
            for share in _FOCAL_SHARES
        ]

    def criterion(self, raw: FloatArray, labels: IntArray, units: IntArray, weights: Counts) -> FloatArray:
        from aliquot.targets.ordered.figures import weighted_c

        return weighted_c(raw, labels, units, weights)

    def further_measures(self, labels: IntArray, decision: Decision) -> list[Measure]:
        from aliquot.targets.ordered.figures import weighted_rps

        meaning = "The ranked probability score is the mean Brier score of the cuts, so less is better."
        return [Measure("rps", "ranked probability score", weighted_rps, meaning)]

    def fit_calibration(self, raw: FloatArray, labels: IntArray, groups: IntArray) -> Calibration:
        """That of classes: it keeps the probabilities a distribution, so no two cuts can cross."""
        patients = Patients(labels, groups, len(self.grades)).per_class
        return Calibration.fit(raw.reshape(-1, len(self.grades)), np.tile(labels, len(raw)), patients)

    def fit_rule(
        self, scores: FloatArray, labels: IntArray, groups: IntArray, decision: Decision
    ) -> GradeRule:
        return GradeRule(self.grades, tail_cutoff(scores, labels, groups, decision.coverage))

    def measure(self, rule: GradeRule, scores: FloatArray, labels: IntArray) -> dict[str, float]:
        from aliquot.targets.ordered.figures import calls_of

        return calls_of(rule, scores, labels)

    def measure_whole(self, rule: GradeRule, scores: FloatArray, labels: IntArray, bins: int) -> Measured:
        from aliquot.targets.ordered.figures import at_cuts

        return at_cuts(rule, scores, labels, self.cuts, bins)

    def from_left_out(
        self, draws: Mapping[Any, FloatArray], labels: IntArray
    ) -> dict[str, tuple[float, FloatArray]]:
        from aliquot.targets.ordered.figures import slope_from_left_out

        keys = {cut: cut_key(self.grades[cut], "calibration_slope") for cut in self.cuts if cut in draws}
        return {key: slope_from_left_out(draws[cut], draws[key], len(labels)) for cut, key in keys.items()}

    def least_intervals(self, values: Mapping[str, float], patients: Patients) -> dict[str, FloatArray]:
        """Wilson's for shares. Newcombe's for each cut's AUC, and for C as the AUC of two halves."""
        count, below = len(patients), np.cumsum(patients.per_class)
        sides = {"c_index": (count / 2, count / 2)} | {
            cut_key(self.grades[cut], "auc"): (min(lower, count), min(below[-1] - lower, count))
            for cut, lower in zip(self.cuts, below, strict=False)
        }
        shares = values.keys() & {"accuracy", "within_one", "coverage"}
        ends = {key: newcombe(values[key], *sides[key]) for key in values.keys() & sides.keys()}
        return ends | {key: wilson(values[key], count) for key in shares}

    def notes(self, rule: GradeRule, labels: IntArray, groups: IntArray, decision: Decision) -> list[str]:
        counts, notes = Patients(labels, groups, len(self.grades)).per_class, []
        if rare := [name for name, count in zip(self.grades, counts, strict=True) if count < FEWEST_PATIENTS]:
            notes.append(
                f"Fewer than {FEWEST_PATIENTS} patients have the grade {listing(rare)}. It will seldom "
                "be called, and the tables count it with its neighbour. `data.classes` merges the two."
            )
        if not rule.cutoff:
            notes.append(
                f"There are too few patients to rule a grade out with {decision.coverage:.0%} coverage, so "
                "every call is marked uncertain. Add patients, or lower `decision.coverage`."
            )
        return notes

    def rank_alike(self, first: FloatArray, second: FloatArray) -> bool:
        from aliquot.targets.classes.paired import rank_alike

        return rank_alike(first, second)

    def compared_keys(self) -> list[str]:
        return ["c_index", "kappa"]

    def fewest_patients(self, labels: IntArray, groups: IntArray) -> int:
        """Those on the smaller side of the most even cut."""
        sides = ((labels < cut, labels >= cut) for cut in range(1, len(self.grades)))
        return max(min(len(np.unique(groups[side])) for side in both) for both in sides)

    def labels_of(self, values: Sequence[Any]) -> tuple[IntArray, BoolArray]:
        labels = np.array([self.grades.index(each) if each in self.grades else -1 for each in values], int)
        return labels, labels >= 0

    def recalibrator(self) -> Recalibrator:
        from aliquot.targets.ordered.recalibration import GradeRecalibrator

        return GradeRecalibrator(self)

    @property
    def watched(self) -> tuple[str, ...]:
        return "c_index", "kappa", "accuracy", "coverage"
