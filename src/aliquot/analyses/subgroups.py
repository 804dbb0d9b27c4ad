"""Whether the model works alike for different groups of patients."""

from aliquot.report.blocks import Block, Figure, Paragraph, Section
from aliquot.report.charts import interval_figure
from aliquot.report.drawing import BLUE, ORANGE
from aliquot.report.estimates import (
    SMALL_GROUPS,
    by_group,
    crowded_subgroups,
    in_prose,
    main_metrics,
    point,
    subgroups_of,
)
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import joined, quoted
from aliquot.targets.classes.assessment import Evidence, Performance

_MOST_DRAWN = 24
_NOTABLE_GAP = 0.1
_CAPTION = "Performance by subgroup, with 95% intervals."


def render(facts: Facts) -> Section | None:
    evidence = facts.assessment.evidence
    if not (groups := subgroups_of(evidence)):
        return None
    crowded = crowded_subgroups(evidence)
    blocks: list[Block] = [
        Paragraph(
            "The same model and threshold, within each subgroup. Small groups have wide intervals, and of "
            "many groups some will differ by chance. A group that lacks a class has no AUC."
        ),
        shared_as(
            by_group("Subgroup", groups, _CAPTION, "subgroups"),
            by_group("Subgroup", crowded, f"{_CAPTION} {SMALL_GROUPS}", "subgroups")
            if crowded
            else Paragraph(SMALL_GROUPS),
        ),
    ]
    if drawn := _figure(evidence, groups):
        blocks.append(shared_as(drawn, drawn if crowded == groups else _figure(evidence, crowded)))
    columns = joined(map(quoted, evidence.subgroups))
    section = Section(
        "Subgroups",
        blocks,
        _concerns(evidence, groups),
        shared_concerns=_concerns(evidence, crowded),
        methods=f"Performance was also estimated within the levels of {columns}.",
    )
    return all_aggregate(section)


def _figure(evidence: Evidence, groups: list[tuple[str, Performance]]) -> Figure | None:
    rows = [(name, each.metrics["auc"], BLUE) for name, each in groups if "auc" in each.metrics]
    if not 1 < len(rows) <= _MOST_DRAWN:
        return None
    overall, caption = evidence.overall.metrics["auc"], "AUC by subgroup, with 95% intervals."
    return interval_figure("subgroup-auc", caption, [("All", overall, ORANGE), *rows], overall.value)


def _concerns(evidence: Evidence, groups: list[tuple[str, Performance]]) -> list[str]:
    """The widest gap only, and only if the subgroup's whole interval lies below the overall figure."""
    overall = evidence.overall.metrics
    gaps = [
        (overall[key].value - estimate.value, name, key, estimate)
        for name, group in groups
        for key in main_metrics(evidence.overall)
        if (estimate := group.metrics.get(key)) and estimate.high < overall[key].value
    ]
    if not gaps or (widest := max(gaps, key=lambda gap: gap[0]))[0] < _NOTABLE_GAP:
        return []
    _, name, key, estimate = widest
    return [
        f"It does not work alike for everyone: for {quoted(name)}, {in_prose(key)} is "
        f"{point(estimate, key)}, against {point(overall[key], key)} overall."
    ]
