"""How often samples are unfamiliar or uncertain to the scorer, and how each status fares."""

from dataclasses import replace

from aliquot.evidence.statuses import StatusCount
from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.phrases import status_rates
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import ABSENT, percent
from aliquot_scorer.summaries import FEWEST_PATIENTS

_FEWEST_CALLS = 10  # for a percentage
_MOSTLY = 0.5
_MANY_UNFAMILIAR = 0.15
_HEADER = ("Cohort", "Status", "Number", "Share")


def render(facts: Facts) -> Section:
    account, has_right = facts.account, facts.statuses.ok.right is not None
    cohorts = [("Held out", facts.statuses, True)]
    cohorts += [(name, each.statuses, each.may_be_shared) for name, each in facts.externals.items()]
    rows, shared = [], []
    for name, statuses, may_be_shared in cohorts:
        for status, count in account.statuses(statuses).items():
            row = [name, status, count.samples, percent(count.share.value)]
            rows.append([*row, *[_right(count)] * has_right])
            if may_be_shared:
                right = _right(count) if count.patients >= FEWEST_PATIENTS else ABSENT
                shared.append([*row, *[right] * has_right])
    caption = (
        f"The scorer's statuses. Held-out {facts.unit}s are those of the first repeat, each judged by the "
        "model and the summaries of other patients."
    ) + " The calibration and the rule were set on them, so the last column leans slightly high." * has_right
    table = TableBlock([*_HEADER, *[account.right] * has_right], rows, caption, "statuses")
    hidden = " What became of fewer than five patients' answers is left out." * has_right
    uncertain = f"else “uncertain” where {account.doubt}, " * bool(account.doubt)
    unlike = "it has too few familiar samples" if facts.assessment.unit else "it is unlike those of training"
    text = (
        f"The scorer gives each {facts.unit} one status. It is “unfamiliar” if {unlike}, {uncertain}and else "
        f"“ok”. {_rates(facts)}"
    )
    blocks: list[Block] = [
        *map(Paragraph, filter(None, [text, account.coverage(facts.assessment)])),
        shared_as(table, replace(table, rows=shared, caption=caption + hidden)),
    ]
    methods = "Samples were marked as unfamiliar by limits that were set on training patients alone"
    methods += f", and as uncertain by {how}." if (how := account.doubt_methods()) else "."
    return all_aggregate(Section("When the scorer is in doubt", blocks, _concerns(facts), methods=methods))


def _right(count: StatusCount) -> str:
    if count.right is None:
        return ABSENT
    if count.samples < _FEWEST_CALLS:
        return f"{count.right} of {count.samples}" if count.samples else ABSENT
    return f"{count.right:,} of {count.samples:,} ({percent(count.right / count.samples)})"


def _rates(facts: Facts) -> str:
    return status_rates(facts.account.statuses(facts.statuses), facts.unit)


def _concerns(facts: Facts) -> list[str]:
    statuses = facts.statuses
    if statuses.ok.share.value < _MOSTLY or statuses.unfamiliar.share.value > _MANY_UNFAMILIAR:
        return [f"The scorer is often in doubt. {_rates(facts)}"]
    return []
