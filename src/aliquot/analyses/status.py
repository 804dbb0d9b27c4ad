"""How often samples are unfamiliar or uncertain to the scorer, and how each status fares."""

from dataclasses import replace

from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.phrases import status_rates
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import ABSENT, joined, percent, quoted
from aliquot.targets.classes.statuses import StatusCount
from aliquot_scorer.summaries import FEWEST_PATIENTS

_FEWEST_CALLS = 10  # for a percentage
_MOSTLY = 0.5
_MANY_UNFAMILIAR = 0.15
_HEADER = ("Cohort", "Status", "Number", "Share", "Called correctly")


def render(facts: Facts) -> Section:
    cohorts = [("Held out", facts.statuses, True)]
    cohorts += [(name, each.statuses, each.may_be_shared) for name, each in facts.externals.items()]
    rows, shared = [], []
    for name, statuses, may_be_shared in cohorts:
        for status, count in statuses.by_name.items():
            row = [name, status, count.samples, percent(count.share.value)]
            rows.append([*row, _right(count)])
            if may_be_shared:
                shared.append([*row, _right(count) if count.patients >= FEWEST_PATIENTS else ABSENT])
    caption = (
        f"The scorer's statuses. Held-out {facts.unit}s are those of the first repeat, each judged by the "
        "model and the summaries of other patients. The calibration and the rule that calls them were set on "
        "them, so their accuracies lean slightly high."
    )
    table = TableBlock(_HEADER, rows, caption, "statuses")
    hidden = "What became of fewer than five patients' calls is left out."
    unlike = "it has too few familiar samples" if facts.assessment.unit else "it is unlike those of training"
    blocks: list[Block] = [
        Paragraph(
            f"The scorer gives each {facts.unit} one status. It is “unfamiliar” if {unlike}, "
            "else “uncertain” if its conformal set, the classes that cannot be ruled out, is not just the "
            f"class that is called, and else “ok”. {status_rates(facts.statuses, facts.unit)}"
        ),
        Paragraph(_coverage(facts)),
        shared_as(table, replace(table, rows=shared, caption=f"{caption} {hidden}")),
    ]
    methods = (
        "Samples were marked as unfamiliar by limits that were set on training patients alone, and as "
        "uncertain by class-conditional conformal sets with a coverage of "
        f"{percent(facts.settings.decision.coverage)}."
    )
    return all_aggregate(Section("When the scorer is in doubt", blocks, _concerns(facts), methods=methods))


def _right(count: StatusCount) -> str:
    if count.samples < _FEWEST_CALLS:
        return f"{count.right} of {count.samples}" if count.samples else ABSENT
    return f"{count.right:,} of {count.samples:,} ({percent(count.right / count.samples)})"


def _coverage(facts: Facts) -> str:
    text = (
        f"Each class is meant to be in the set of {percent(facts.settings.decision.coverage)} of its "
        f"{facts.unit}s."
    )
    if (sets := facts.assessment.evidence.sets) is None:
        return text
    shares = (
        f"{percent(share.value)} for {quoted(facts.name_of_class[name])}"
        for name, share in sets.coverage.items()
    )
    return f"{text} For patients who had no part in setting the cut-offs, that share was {joined(shares)}."


def _concerns(facts: Facts) -> list[str]:
    statuses = facts.statuses
    if statuses.ok.share.value < _MOSTLY or statuses.unfamiliar.share.value > _MANY_UNFAMILIAR:
        return [f"The scorer is often in doubt. {status_rates(statuses, facts.unit)}"]
    return []
