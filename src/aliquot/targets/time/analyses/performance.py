"""How well the risks rank, and how the risk groups fared."""

from typing import Any

from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.sharing import aggregate, all_aggregate
from aliquot.report.tables import performance_table
from aliquot.report.wording import ABSENT, percent
from aliquot.targets.time.analyses.account import few_events
from aliquot.targets.time.analyses.charts import kaplan_meier_chart
from aliquot.targets.time.keys import group_key
from aliquot.targets.time.reading import COMPETING
from aliquot_scorer.summaries import FEWEST_PATIENTS

_MEASURES = (
    "The C-index counts the pairs in which one is known to have had the event first. Harrell's counts all of "
    "them, so it shifts with the length of follow-up. Uno's ends at the last horizon, and makes up for those "
    "who left before. The Brier score is the squared error of the risk, so less is better; scaled, it is the "
    "share of that error which the model saves over giving everyone the same risk."
)


def render(facts: Facts) -> Section:
    assessment: Any = facts.assessment
    target: Any = facts.cohort.target
    blocks: list[Block] = [
        Paragraph(f"{facts.account.answer(assessment)} {_MEASURES}"),
        performance_table(facts.account, assessment),
        kaplan_meier_chart("kaplan-meier", "the held-out patients", assessment.rule, *facts.answers),
        _groups(facts, assessment),
    ]
    competing = ["Other outcomes count as censored, so the risks overstate who will have the event."]
    if len(target.form.censored) > 1:
        blocks.insert(1, Paragraph(COMPETING))
    concerns = [*few_events(assessment.evidence.overall), *competing * (len(target.form.censored) > 1)]
    return all_aggregate(Section("Performance", blocks, concerns))


def _groups(facts: Facts, assessment: Any) -> TableBlock:
    rule, overall = assessment.rule, assessment.evidence.overall
    edges, rows, fewest = [0, *rule.cuts, 1], [], overall.patients
    for group, start, end in zip(rule.groups, edges, edges[1:], strict=False):
        share, predicted, observed = (
            overall.metrics.get(group_key(group, each)) for each in ("share", "predicted", "observed")
        )
        fewest = min(fewest, share.value * overall.patients)
        rows.append(
            [
                group.capitalize(),
                f"{start:.1%} to {end:.1%}",
                percent(share.value),
                percent(predicted.value) if predicted else ABSENT,
                facts.account.interval(observed, f"observed_{rule.horizons[-1]}"),
            ]
        )
    header = ["Group", "Risks", f"Share of {overall.unit}s", "Mean predicted", "Observed"]
    caption = (
        f"The risk of the event by {facts.account.target.when(rule.horizons[-1])} in each group, of patients "
        "who had no part in the calibration or the cuts."
    )
    return aggregate(TableBlock(header, rows, caption, "risk-groups"), fewest >= FEWEST_PATIENTS)
