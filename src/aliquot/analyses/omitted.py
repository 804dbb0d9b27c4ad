"""The analyses that the study would have had, if they had a sound method for its target."""

from aliquot.analyses.registry import omissions
from aliquot.report.blocks import Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate


def render(facts: Facts) -> Section | None:
    found = omissions(facts)
    if not (rows := [*(each[:2] for each in found), *facts.account.lacking.items()]):
        return None
    text = "A study of classes would have these too. Aliquot has no sound method for them with this outcome."
    table = TableBlock(["Analysis", "Why"], rows, "What was left out.", "left-out")
    methods = " ".join(filter(None, (each.methods for each in found)))
    return all_aggregate(Section("Left out", [Paragraph(text), table], methods=methods))
