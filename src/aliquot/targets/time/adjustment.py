"""From one calibration's risks to another's, and the closed test that says how far to go."""

from typing import ClassVar

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import chdtrc

from aliquot.targets.line_adjustment import LineAdjustment
from aliquot.targets.time.calibration import LEAST_SLOPE
from aliquot.targets.time.cox import STEEPEST
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import rounded
from aliquot_scorer.targets.time import TimeRule, log_hazards, risks_of

LEVEL = 0.05
FEWEST_FOR_A_SLOPE = 20  # patients with the event


class HazardAdjustment(LineAdjustment, frozen=True):
    """A line on the log cumulative hazard at the last horizon. It scales each patient's whole curve, so its
    shifts are all alike."""

    graph_end: ClassVar[tuple[str, ...]] = "Mul", "Add", "Add", "Min", "Exp", "Neg", "Exp", "Neg", "Add"

    @classmethod
    def supported_by(
        cls, rule: TimeRule, risks: FloatArray, labels: FloatArray, groups: IntArray
    ) -> "HazardAdjustment":
        """None, a shift, or a shift and a slope, by closed testing of Poisson models of the events against
        those expected. So unfinished follow-up counts for its length. A patient counts once."""
        weights, logs = 1 / np.bincount(groups)[groups], log_hazards(risks[:, -1])
        events = weights * labels[:, 1] * (labels[:, 0] <= rule.times[-1])
        expected, count = weights * rule.expected_events(risks, labels[:, 0]), events.sum()
        none = cls.none(len(rule.horizons))
        if not (count and expected.sum()):
            return none

        def with_slope(slope: float) -> HazardAdjustment:
            shift = np.log(count / (expected @ np.exp((slope - 1) * logs)))
            return cls(slope, (float(shift),) * len(rule.horizons))

        def deviance(each: HazardAdjustment) -> float:
            factors = (each.slope - 1) * logs + each.shifts[-1]
            return float(2 * (expected @ np.exp(factors) - events @ factors))

        def is_better(richer: HazardAdjustment, simpler: HazardAdjustment, freedom: int) -> bool:
            return bool(chdtrc(freedom, max(deviance(simpler) - deviance(richer), 0)) < LEVEL)

        shifted = with_slope(1.0)
        if count < FEWEST_FOR_A_SLOPE or logs.std() < LEAST_SLOPE:
            return shifted if is_better(shifted, none, 1) else none
        bounds = LEAST_SLOPE / logs.std(), STEEPEST  # above 0, so that the ranking stays
        sloped = with_slope(float(minimize_scalar(lambda each: deviance(with_slope(each)), bounds=bounds).x))
        if not is_better(sloped, none, 2):
            return none
        return sloped if is_better(sloped, shifted, 1) else shifted

    def apply(self, scores: FloatArray) -> FloatArray:
        logs = log_hazards(scores)
        return risks_of(logs + (self.slope - 1) * logs[..., -1:] + self.shifts[-1])

    def of_rule(self, rule: TimeRule) -> TimeRule:
        """Cuts at the thirds move along, so every patient's group stays. A stated risk stays as it is."""
        if self.is_none:
            return rule
        times, hazards = np.array(rule.usual).T
        hazards = rounded(hazards * hazards[-1] ** (self.slope - 1) * np.exp(self.shifts[-1]))
        moved = self.apply(np.array(rule.cuts)[:, None])[:, 0].tolist()
        cuts = tuple(moved) if len(moved) > 1 else rule.cuts
        return TimeRule(rule.horizons, cuts, rule.form, tuple(zip(times.tolist(), hazards, strict=True)))

    def _composed(self, slope: object, intercepts: object) -> tuple[float, tuple[float, ...]]:
        before = np.asarray(intercepts, dtype=float)
        after = before + (self.slope - 1) * before[-1] + self.shifts[-1]
        return self.slope * float(np.asarray(slope, dtype=float)), tuple(after.tolist())
