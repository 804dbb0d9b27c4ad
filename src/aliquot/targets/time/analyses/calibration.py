"""Whether the risks can be believed, and whether acting on them would help."""

from typing import Any

from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.estimates import interval
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import percent
from aliquot.targets.time.analyses.charts import calibration_chart, decision_charts
from aliquot.targets.time.keys import acting_risks


def render(facts: Facts) -> Section:
    assessment: Any = facts.assessment
    target: Any = facts.cohort.target
    evidence, (cohort, risks), last = assessment.evidence, facts.answers, target.horizons[-1]
    metrics = evidence.overall.metrics
    slope = metrics.get("calibration_slope")
    rows = [
        [
            target.when(horizon),
            percent(risk),
            *(interval(metrics.get(f"{key}_{horizon}"), key) for key in ("net_benefit", "treat_all")),
        ]
        for horizon, risk in zip(target.horizons, acting_risks(assessment.rule), strict=True)
    ]
    caption = "Calibration, in groups with like risks. On the diagonal, the risks mean what they say."
    blocks: list[Block] = [
        Paragraph(
            f"By {target.when(last)}, the observed risk over the predicted one is "
            f"{interval(metrics.get(f'calibration_ratio_{last}'))} and the calibration slope "
            f"{interval(slope, 'calibration_slope')}; 1 is ideal for both. A slope under 1 means "
            "overconfident risks. The model was calibrated on patients like these, so only other cohorts are "
            "a hard test of it."
        ),
        Paragraph(
            "A decision curve weighs the events foreseen against the false alarms, for someone who would act "
            "from a given risk. The model is of use where its line lies above both acting on everyone and "
            "acting on no one."
        ),
        *calibration_chart("calibration", caption, target, evidence),
        *decision_charts(target, evidence, risks, cohort.groups),
        TableBlock(
            ["Horizon", "Acting from a risk of", "By the model", "On everyone"],
            rows,
            "Net benefit with 95% intervals, at the cohort's own risk or at the study's threshold.",
            "net-benefit",
        ),
    ]
    is_overconfident = slope and slope.high < 1 and facts.account.has_signal(assessment.corrected)
    concerns = ["Its risks are overconfident."] if is_overconfident else []
    return all_aggregate(Section("Calibration and clinical use", blocks, concerns))
