"""Whether the model works alike for different groups of patients."""

from aliquot.evidence.figures import Figures
from aliquot.report.blocks import Block, Figure, Paragraph, Section
from aliquot.report.charts import interval_figure
from aliquot.report.drawing import BLUE, ORANGE
from aliquot.report.estimates import SMALL_GROUPS, crowded_subgroups, subgroups_of
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.tables import by_group
from aliquot.report.wording import joined, quoted

_MOST_DRAWN = 24
_NOTABLE_GAP = 0.1
_CAPTION = "Performance by subgroup, with 95% intervals."


def render(facts: Facts) -> Section | None:
    account, evidence = facts.account, facts.assessment.evidence
    if not (groups := subgroups_of(evidence)):
        return None
    crowded = crowded_subgroups(evidence)
    blocks: list[Block] = [
        Paragraph(
            "The same model and rule, within each subgroup. Small groups have wide intervals, and of many "
            f"groups some will differ by chance. A group with one outcome has no {account.criterion}."
        ),
        shared_as(
            by_group(account, "Subgroup", groups, _CAPTION, "subgroups"),
            by_group(account, "Subgroup", crowded, f"{_CAPTION} {SMALL_GROUPS}", "subgroups")
            if crowded
            else Paragraph(SMALL_GROUPS),
        ),
    ]
    if drawn := _figure(facts, groups):
        blocks.append(shared_as(drawn, drawn if crowded == groups else _figure(facts, crowded)))
    columns = joined(map(quoted, evidence.subgroups))
    section = Section(
        "Subgroups",
        blocks,
        _concerns(facts, groups),
        shared_concerns=_concerns(facts, crowded),
        methods=f"Performance was also estimated within the levels of {columns}.",
    )
    return all_aggregate(section)


def _figure(facts: Facts, groups: list[tuple[str, Figures]]) -> Figure | None:
    key, criterion, overall = facts.account.key, facts.account.criterion, facts.assessment.corrected
    rows = [(name, each.metrics[key], BLUE) for name, each in groups if key in each.metrics]
    if not 1 < len(rows) <= _MOST_DRAWN:
        return None
    caption, rows = f"{criterion} by subgroup, with 95% intervals.", [("All", overall, ORANGE), *rows]
    return interval_figure(f"subgroup-{key}", caption, rows, overall.value, criterion)


def _concerns(facts: Facts, groups: list[tuple[str, Figures]]) -> list[str]:
    """The widest gap only, and only if the subgroup's whole interval lies below the overall figure."""
    account, overall = facts.account, facts.assessment.evidence.overall.metrics
    gaps = [
        (overall[key].value - estimate.value, name, key, estimate)
        for name, group in groups
        for key in account.compared
        if key in overall and (estimate := group.metrics.get(key)) and estimate.high < overall[key].value
    ]
    if not gaps or (widest := max(gaps, key=lambda gap: gap[0]))[0] < _NOTABLE_GAP:
        return []
    _, name, key, estimate = widest
    return [
        f"It does not work alike for everyone: for {quoted(name)}, {account.terms[key].in_prose} is "
        f"{account.point(estimate, key)}, against {account.point(overall[key], key)} overall."
    ]
