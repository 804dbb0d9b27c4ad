"""How near the predictions come, and whether their intervals can be believed."""

from aliquot.evidence.intervals import wilson
from aliquot.report.blocks import Block, Paragraph, Section
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, all_aggregate
from aliquot.report.wording import joined, percent
from aliquot.targets.measured.analyses.parts import opening
from aliquot.targets.measured.assessment import MeasuredAssessment
from aliquot.targets.number.analyses.charts import agreement_figures
from aliquot.targets.number.figures import COVERAGE, COVERAGE_BINS
from aliquot_scorer.summaries import FEWEST_PATIENTS

_GLOSSARY = (
    "R² is the share of the variance explained; under 0, the mean outcome would have predicted better. RMSE "
    "and MAE are the root mean squared and the mean absolute error. The bias is the mean of prediction less "
    "outcome, and 95% of those differences lie within the limits of agreement if they are normal. The "
    "calibration line is that of the outcome on the prediction: a slope of 1 and an intercept of 0 are ideal."
)
_THIRDS = "lowest", "middle", "highest"
_NOTABLE_SHORTFALL = 0.05


def render(facts: Facts) -> Section:
    assessment = facts.assessed(MeasuredAssessment)
    evidence, rule, concerns = assessment.evidence, assessment.rule, []
    blocks: list[Block] = opening(facts, _GLOSSARY)
    held = evidence.curves[COVERAGE][rule.name]
    is_crowded = evidence.overall.patients >= COVERAGE_BINS * FEWEST_PATIENTS
    if len(held.y) == COVERAGE_BINS:
        shares = joined(
            f"{percent(share)} in the {third}" for share, third in zip(held.y, _THIRDS, strict=True)
        )
        text = (
            "The interval has one width for all, so it holds less often where errors are larger. By thirds "
            f"of the predictions, it held for {shares}."
        )
        blocks.append(aggregate(Paragraph(text), is_crowded))
        least, third = min(zip(held.y, _THIRDS, strict=True))
        is_sure = wilson(least, evidence.overall.patients / COVERAGE_BINS)[1] < rule.coverage
        if is_crowded and is_sure and least < rule.coverage - _NOTABLE_SHORTFALL:
            concerns.append(
                f"The interval is too narrow for the {third} third of the predictions, where it held for "
                f"{percent(least)}." + " Predicting the logarithm may mend that." * (third == _THIRDS[-1])
            )
    blocks += agreement_figures(*facts.answers, rule, evidence.overall, "", "Held out in the first repeat")
    return all_aggregate(Section("Performance", blocks, concerns))
