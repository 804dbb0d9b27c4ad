"""How the report and the model card speak of ordered grades."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

from aliquot.evidence.figures import Figures
from aliquot.evidence.intervals import Estimate
from aliquot.report.account import Account, Points, Term
from aliquot.report.blocks import Block
from aliquot.report.estimates import SHARE
from aliquot.report.wording import class_names, percent, quoted
from aliquot.targets.classes.analyses.account import how_well
from aliquot.targets.classes.calibration import Calibration
from aliquot.targets.measured.assessment import MeasuredAssessment, MeasuredEvidence
from aliquot_scorer.targets.ordered import GradeRule

if TYPE_CHECKING:
    from aliquot.export.external import External
    from aliquot.report.facts import Facts

Assessment = MeasuredAssessment[Calibration, GradeRule]


class GradeAccount(Account):
    stratum, strata = "grade", "grades"
    doubt = "a neighbouring grade cannot be ruled out"
    measured_by = "Discrimination, agreement and calibration"
    baseline = "plain proportional odds regression"
    chance = "the 0.5 of a coin toss"
    criterion_in_full = "concordance (C-index) of the expected grade, over pairs of different grades"
    widening = (
        "widened where needed to hold Newcombe's interval for C and the AUCs, and Wilson's for proportions"
    )

    @cached_property
    def terms(self) -> dict[str, Term]:
        units = f"{self.settings.decision.unit}s"
        return {
            "c_index": Term(
                "C-index", "How often it ranks two different grades right: 0.5 is a coin toss.", chance=0.5
            ),
            "kappa": Term("Weighted kappa", "How well its calls agree: 0 is chance, 1 is perfect.", chance=0),
            "accuracy": Term("Exact grade", f"The share of {units} that it gives the right grade.", SHARE),
            "within_one": Term("Within one grade", form=SHARE),
            "rps": Term("Ranked probability score"),
            "coverage": Term("Coverage of the range", form=SHARE),
        }

    @property
    def task(self) -> str:
        return f"rank the {len(self.target.grades)} grades of {quoted(self.settings.data.label)}"

    def verdict(self, assessment: Assessment) -> tuple[str, Estimate]:
        c_index = assessment.corrected
        return f"ranks{self.task.removeprefix('rank')} {how_well(c_index.value)}", c_index

    def at_worst(self, assessment: Assessment) -> str:
        low, value = how_well(assessment.corrected.low), how_well(assessment.corrected.value)
        return f"At the lower end, it would rank them {low}." if low != value else ""

    def how_good(self, assessment: Assessment) -> list[str]:
        overall = assessment.evidence.overall
        exact, near = (round(100 * overall.metrics[key].value) for key in ("accuracy", "within_one"))
        return [
            f"Of 100 {overall.unit}s, it gives about {exact} the right grade, {near - exact} a neighbouring "
            f"one, and {100 - near} one that is further off."
        ]

    def answer(self, assessment: Assessment) -> str:
        return f"It gives a calibrated probability for each grade. {self.calling_rule(assessment)}"

    def calling_rule(self, assessment: Assessment) -> str:
        return (
            f"A {assessment.evidence.overall.unit} is called its median grade: the highest that it is at "
            "least as likely to reach as not."
        )

    def rule_methods(self, assessment: Assessment) -> str:
        return (
            "Its probabilities were calibrated on the out-of-fold scores, with one slope and an intercept "
            "for each grade, and the median grade was called. Kappa had quadratic weights."
        )

    def doubt_methods(self) -> str:
        return f"conformal ranges of grades with a coverage of {percent(self.settings.decision.coverage)}"

    def coverage(self, assessment: Assessment) -> str:
        overall = assessment.evidence.overall
        return (
            "Each answer has a range of grades that cannot be ruled out, which is meant to hold the true one "
            f"for {percent(self.settings.decision.coverage)} of all {overall.unit}s, though for fewer of a "
            "rare grade. For patients who had no part in setting it, that share was "
            f"{self.point(overall.metrics['coverage'], 'coverage')}."
        )

    def limits(self, assessment: Assessment) -> list[str]:
        return ["The probabilities assume the training cohort's mix of grades."]

    @property
    def class_titles(self) -> dict[str, str]:
        grades = self.target.grades
        return dict(zip(grades, class_names(self.settings.data.label, grades), strict=True))

    def plots(self, assessment: Assessment) -> tuple[Points, Points]:
        from aliquot.targets.measured.analyses.parts import calibration_points

        return [], calibration_points(assessment.evidence)

    def external_blocks(self, facts: "Facts", name: str, external: "External", stem: str) -> list[Block]:
        from aliquot.targets.ordered.analyses.charts import grade_exhibits

        evidence = cast(MeasuredEvidence, external.evidence)
        return grade_exhibits(self, evidence, *external.answers, f"{stem}-", f" on {quoted(name)}")

    def external_faults(self, internal: Figures, external: Figures) -> list[str]:
        if (c_index := external.metrics.get("c_index")) and c_index.high < 0.5:
            return [
                "the grades were ranked the wrong way round, as they would be if their order were reversed"
            ]
        return []


ACCOUNT = GradeAccount
