"""A new calibration line and interval for a model of a number."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace
from scipy.special import fdtrc

from aliquot.evidence.intervals import wilson
from aliquot.targets.classes.adjustment import LEVEL
from aliquot.targets.line_adjustment import LineAdjustment
from aliquot.targets.measured.recalibration import MeasuredRecalibrator, Revision
from aliquot.targets.number.rule import LEAST_SLOPE, line, reach_and_spread
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.number import NumberRule

if TYPE_CHECKING:
    from aliquot.study.settings import Decision


class NumberRecalibrator(MeasuredRecalibrator):
    def refit(
        self, rule: NumberRule, scores: FloatArray, labels: FloatArray, groups: IntArray, decision: "Decision"
    ) -> Revision:
        """The interval stays, unless the line moves or its coverage is surely not the one asked for."""
        patients, changes = int(groups.max()) + 1, []
        adjustment = supported_line(scores[:, 0], labels, patients)
        predicted = adjustment.apply(scores)[:, 0]
        if not adjustment.is_none:
            slope = "" if adjustment.slope == 1 else f"are multiplied by {adjustment.slope:.3g}, and "
            changes.append(
                f"A new intercept{' and slope' * bool(slope)}: the predictions {slope}move by "
                f"{adjustment.shifts[0]:+.3g}."
            )
        low, high = wilson(np.mean(np.abs(predicted - labels) <= rule.reach), patients)
        if changes or not low <= decision.coverage <= high:
            reach, spread = reach_and_spread(predicted[None], labels, groups, decision.coverage)
            if reach != rule.reach:
                changes.append(f"The interval reaches {reach:g} to either side, in place of {rule.reach:g}.")
            rule = replace(rule, reach=reach, spread=spread, coverage=decision.coverage)
        return Revision(adjustment, rule, changes)


def supported_line(predicted: FloatArray, values: FloatArray, patients: int) -> LineAdjustment:
    """None, a shift, or a line, by closed testing with F tests. Replicates add no evidence."""
    none, shifted = LineAdjustment.none(1), LineAdjustment(1.0, (float(np.mean(values - predicted)),))
    slope = float(np.nan_to_num(np.maximum(line(predicted, values)[0], LEAST_SLOPE), nan=1.0))
    sloped = LineAdjustment(slope, (float(np.mean(values - slope * predicted)),))

    def error(adjustment: LineAdjustment) -> float:
        return float(np.mean((adjustment.apply(predicted) - values) ** 2))

    def line_beats(simpler: LineAdjustment, freedom: int) -> bool:
        gain, left = error(simpler) - error(sloped), max(error(sloped), np.finfo(float).eps * values.var())
        return gain > 0 and (
            not left or fdtrc(freedom, patients - 2, gain / freedom / left * (patients - 2)) < LEVEL
        )

    if not line_beats(none, 2):
        return none
    return sloped if line_beats(shifted, 1) else shifted
