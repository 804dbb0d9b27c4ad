"""A new calibration and cut-off for a model of grades."""

from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.evidence.intervals import wilson
from aliquot.evidence.patients import Patients
from aliquot.targets.classes.adjustment import OddsAdjustment
from aliquot.targets.classes.recalibration import ClassRecalibrator
from aliquot.targets.measured.recalibration import MeasuredRecalibrator, Revision
from aliquot.targets.ordered.rule import tail_cutoff
from aliquot.targets.recalibration import Observed
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.drift import Reference
from aliquot_scorer.errors import InputError
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.targets.ordered import GradeRule

if TYPE_CHECKING:
    from aliquot.study.settings import Decision


class GradeRecalibrator(MeasuredRecalibrator):
    adjustments = OddsAdjustment

    def require_enough(self, observed: Observed) -> None:
        super().require_enough(observed)
        grades = self._target.stratum_names
        counts = Patients.of(observed.labels, observed.groups, len(grades)).per_class
        if counts.min() < FEWEST_PATIENTS:
            raise InputError(
                f"Too few cases to recalibrate on: {counts.min():.0f} new patients of the grade "
                f"{grades[counts.argmin()]!r}, where it takes {FEWEST_PATIENTS} of each."
            )

    def refit(
        self, rule: GradeRule, scores: FloatArray, labels: IntArray, groups: IntArray, decision: "Decision"
    ) -> Revision:
        """The cut-off stays, unless the calibration moves or the coverage is surely too low."""
        patients, changes = Patients(labels, groups, len(rule.classes)), []
        adjustment = OddsAdjustment.none(patients.width)
        if patients.per_class.all():  # a draw may lack a grade
            adjustment = OddsAdjustment.supported_by(scores, patients)
        if not adjustment.is_none:
            changes.append(f"{adjustment.in_words(rule.classes)} Some calls change.")
        _, low, high = rule.calls(scores)
        if (
            changes
            or wilson(np.mean((low <= labels) & (labels <= high)), len(patients))[1] < decision.coverage
        ):
            cutoff = tail_cutoff(adjustment.apply(scores)[None], labels, groups, decision.coverage)
            rule = GradeRule(rule.classes, cutoff)
            changes.append("The cut-off for the status “uncertain” is set anew.")
        return Revision(adjustment, rule, changes)

    def reference(self, reference: Reference, adjustment: Any, scores: FloatArray | None) -> Reference:
        return ClassRecalibrator(self._target.stratum_names).reference(reference, adjustment, scores)
