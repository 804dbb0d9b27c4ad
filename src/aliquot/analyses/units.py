"""How a unit's samples are pooled, and how many of them a laboratory should measure."""

from aliquot.evidence.unit_findings import UnitFindings
from aliquot.evidence.unit_sizes import LEAST_AGREEMENT, MOST_LOST
from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.charts import trend_figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import counted, joined, percent


def applies(facts: Facts) -> bool:
    return facts.assessment.unit is not None


def render(facts: Facts) -> Section:
    found, samples, unit = facts.assessment.unit, facts.cohort.traits.samples, facts.unit
    assert found
    points, rule, criterion, interval = (
        found.by_size,
        found.rule,
        facts.account.criterion,
        facts.account.interval,
    )
    rows = [
        [point.samples, interval(point.estimate), *[percent(point.agreement)] * facts.has_calls]
        for point in points
    ]
    rows[-1][0] = "all"
    label = f"{samples.capitalize()} per {unit}, at most"
    caption = (
        f"Each {unit}'s familiar {samples} were drawn at random, and one with fewer gave all. The figures "
        "have 95% intervals, and are not corrected for the choice of the winner."
    )
    blocks: list[Block] = [
        Paragraph(
            f"A {unit}'s score is {rule.pooling.phrase}, calibrated for {unit}s. {_rivals(found)} "
            f"Per {unit} the {criterion} is {interval(facts.assessment.corrected)}; for single {samples}, "
            "which keep a calibration and rule of their own, it is "
            f"{interval(facts.assessment.of_samples.corrected)}."
        ),
        Paragraph(
            f"{_enough(facts, found, samples)} Unfamiliar {samples} do not count: {found.set_aside:,} of "
            f"{len(facts.cohort.labels):,} held-out ones were set aside, which left "
            f"{counted(found.too_few, unit)} with too few. Such a {unit} is “unfamiliar”, and still "
            "counts in the headline."
        ),
        trend_figure(
            "samples-per-unit",
            caption,
            label,
            [(each.samples, each.estimate) for each in points],
            log=True,
            criterion=criterion,
        ),
        TableBlock(
            [label, criterion, *["Called as with all"] * facts.has_calls],
            rows,
            caption,
            "samples-per-unit-calls",
        ),
    ]
    methods = (
        f"The least number of {samples} for a {unit}, {rule.least_samples}, was found by drawing fewer from "
        f"each held-out {unit}."
    )
    return all_aggregate(Section(f"One answer per {unit}", blocks, methods=methods))


def _rivals(found: UnitFindings) -> str:
    if len(found.wins) == 1:
        return "No other rule was tried."
    chosen = found.rule.pooling.phrase
    others = [
        f"{phrase} in {percent(share)}" for phrase, share in found.wins.items() if share and phrase != chosen
    ]
    return (
        f"Of {len(found.wins)} rules that were tried, the bootstrap draws chose this one in "
        f"{percent(found.wins[chosen])}{f', and {joined(others)}' if others else ''}."
    )


def _enough(facts: Facts, found: UnitFindings, samples: str) -> str:
    least, unit = found.rule.least_samples, found.rule.name
    aim = f"the {facts.account.criterion} is within {MOST_LOST} of that with all"
    aim += f", and {percent(LEAST_AGREEMENT)} of the calls are the same" * facts.has_calls
    if found.is_capped:
        return (
            f"The least number of {samples} for a {unit} is {least}, as nine in ten here had that many. "
            f"Measure more if you can: it takes more before {aim}."
        )
    return f"The least number of {samples} for a {unit} is {least}: with that many, {aim}."
