"""How the report and the model card speak of a number."""

from functools import cached_property
from typing import TYPE_CHECKING

from aliquot.evidence.figures import Figures
from aliquot.evidence.intervals import Estimate
from aliquot.report.account import Account, Points, Term
from aliquot.report.blocks import Block
from aliquot.report.estimates import MEASURED, SHARE
from aliquot.report.wording import measured, percent, quoted
from aliquot.targets.measured.assessment import MeasuredAssessment
from aliquot.targets.number.rule import FittedLine
from aliquot_scorer.targets.number import NumberRule

if TYPE_CHECKING:
    from aliquot.export.external import External
    from aliquot.report.facts import Facts

Assessment = MeasuredAssessment[FittedLine, NumberRule]

_NOTABLE_BIAS = 0.5  # of the error in validation


class NumberAccount(Account):
    stratum, strata = "range of the outcome", "ranges of the outcome"
    right = "Within the interval"
    measured_by = "Error, calibration and agreement"
    baseline = "plain ridge regression"
    chance = "the 0 of always predicting the mean"
    criterion_in_full = "coefficient of determination (R²)"
    widening = "widened where needed to hold Wilson's interval for the coverage"

    @cached_property
    def terms(self) -> dict[str, Term]:
        asked = percent(self.settings.decision.coverage)
        return {
            "r2": Term(
                "R²", "The share of the outcome's variance that it explains: 0 is none, 1 is all.", chance=0
            ),
            "rmse": Term("RMSE", form=MEASURED),
            "mae": Term("MAE", "How far a prediction is off, on average.", MEASURED),
            "coverage": Term(
                "Coverage", f"How often the prediction interval holds. The aim is {asked}.", SHARE
            ),
            "bias": Term("Bias", form=MEASURED),
            "lower_agreement": Term("Lower limit of agreement", form=MEASURED),
            "upper_agreement": Term("Upper limit of agreement", form=MEASURED),
            "calibration_slope": Term("Calibration slope"),
            "calibration_intercept": Term("Calibration intercept", form=MEASURED),
        }

    @property
    def scale(self) -> str:
        return str(self.target.name) + f" ({self.target.unit})" * bool(self.target.unit)

    @property
    def task(self) -> str:
        return f"predict {quoted(self.target.name)}"

    def verdict(self, assessment: Assessment) -> tuple[str, Estimate]:
        r2 = assessment.corrected
        return f"explains {percent(r2.value)} of the variance of {quoted(self.target.name)}", r2

    def how_good(self, assessment: Assessment) -> list[str]:
        overall = assessment.evidence.overall
        return [
            f"A prediction is off by {self._amount(overall.metrics['mae'].value)} on average. Its interval "
            f"reaches {self._amount(assessment.rule.reach)} to either side, and holds the true value for "
            f"about {100 * overall.metrics['coverage'].value:.0f} of 100 {overall.unit}s."
        ]

    def answer(self, assessment: Assessment) -> str:
        return f"It gives a calibrated value of {quoted(self.target.name)}. {self.calling_rule(assessment)}"

    def calling_rule(self, assessment: Assessment) -> str:
        rule, unit = assessment.rule, assessment.evidence.overall.unit
        return (
            f"A {unit}'s {percent(rule.coverage)} prediction interval reaches {self._amount(rule.reach)} to "
            "either side."
        )

    def rule_methods(self, assessment: Assessment) -> str:
        return (
            "Its predictions were calibrated by a straight line fitted to the out-of-fold predictions, with "
            f"the slope and level shrunk towards no change. The {percent(assessment.rule.coverage)} "
            "prediction interval was the conformal quantile of their absolute errors, with each patient "
            "weighing the same, rounded up to two digits."
        )

    def limits(self, assessment: Assessment) -> list[str]:
        return [
            "The interval has one width for all. It holds on average over patients like those of training, "
            "and not for each of them, or beyond their range."
        ]

    @property
    def stratum_names(self) -> list[str]:
        return list(self.target.stratum_names)

    def plots(self, assessment: Assessment) -> tuple[Points, Points]:
        from aliquot.targets.measured.analyses.parts import calibration_points

        return [], calibration_points(assessment.evidence)

    def external_blocks(self, facts: "Facts", name: str, external: "External", stem: str) -> list[Block]:
        from aliquot.targets.number.analyses.charts import agreement_figures

        rule, where = facts.assessed(MeasuredAssessment).rule, f"On {quoted(name)}"
        return [*agreement_figures(*external.answers, rule, external.evidence.overall, f"{stem}-", where)]

    def external_faults(self, internal: Figures, external: Figures) -> list[str]:
        bias, coverage, faults = external.metrics["bias"], external.metrics["coverage"], []
        if (
            abs(bias.value) > _NOTABLE_BIAS * internal.metrics["rmse"].value
            and not bias.low <= 0 <= bias.high
        ):
            side = "high" if bias.value > 0 else "low"
            faults.append(f"the predictions ran too {side}, by {self._amount(abs(bias.value))}")
        if coverage.high < self.settings.decision.coverage:
            faults.append(f"the interval held for only {percent(coverage.value)} of {external.unit}s")
        return faults

    @property
    def compared(self) -> list[str]:
        return ["r2"]

    def _amount(self, value: float) -> str:
        return f"{measured(value)} {self.target.unit}".strip()


ACCOUNT = NumberAccount
