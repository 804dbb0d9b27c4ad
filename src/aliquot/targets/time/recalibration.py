"""A new calibration for a model of the time to an event."""

from typing import TYPE_CHECKING, cast

import numpy as np

from aliquot.targets.measured.recalibration import MeasuredRecalibrator, Revision
from aliquot.targets.recalibration import Metrics, Observed, ProposedRule
from aliquot.targets.time.adjustment import HazardAdjustment
from aliquot.targets.time.reading import FEWEST_EVENTS
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.targets.time import TimeRule

if TYPE_CHECKING:
    from aliquot.study.settings import Decision
    from aliquot.targets.time.target import Time

_UP_TO_DATE = (
    "It holds if every patient's follow-up was brought up to date alike. Where events are recorded sooner "
    "than their absence, the new risks are too high."
)


class RiskRecalibrator(MeasuredRecalibrator):
    adjustments = HazardAdjustment

    def refit(
        self, rule: TimeRule, scores: FloatArray, labels: FloatArray, groups: IntArray, decision: "Decision"
    ) -> Revision:
        adjustment = HazardAdjustment.supported_by(rule, scores, labels, groups)
        return Revision(adjustment, adjustment.of_rule(rule), _changes(adjustment, rule))

    def from_outcomes(
        self, rule: TimeRule, promised: Metrics, observed: Observed, decision: "Decision", seed: int
    ) -> ProposedRule:
        return super().from_outcomes(rule, promised, observed, decision, seed)._replace(limits=[_UP_TO_DATE])

    def require_enough(self, observed: Observed) -> None:
        super().require_enough(observed)
        target, (times, is_event) = cast("Time", self._target), observed.labels.T
        events, followed = (
            len(np.unique(observed.groups[rows]))
            for rows in ((is_event == 1) & (times <= target.times[-1]), times >= target.times[-1])
        )
        if events < FEWEST_EVENTS or followed < FEWEST_PATIENTS:
            raise InputError(
                f"Too little follow-up to recalibrate on: {events} new patients had the event by "
                f"{target.when(target.horizons[-1])} and {followed} were followed that long, where it takes "
                f"{FEWEST_EVENTS} and {FEWEST_PATIENTS}. Wait for more outcomes."
            )


def _changes(adjustment: HazardAdjustment, rule: TimeRule) -> list[str]:
    if adjustment.is_none:
        return []
    change = f"A new level: every hazard is multiplied by {np.exp(adjustment.shifts[-1]):.2f}."
    if adjustment.slope != 1:
        change = (
            f"A new level and slope: the log hazards are multiplied by {adjustment.slope:.2f}, and move by "
            f"{adjustment.shifts[-1]:+.2f}."
        )
    if len(rule.cuts) == 1:
        return [change, f"High risk still starts at {rule.cuts[0]:.3g}, so some patients change their group."]
    return [change, "The cuts between the risk groups move along, so every patient's group stays."]
