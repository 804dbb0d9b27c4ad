"""What three common mistakes would have scored. None of these figures leaves this section."""

from aliquot.report.blocks import Caution, Paragraph, Section, Table
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import decimal
from aliquot.stress.results import LeakAudit

ORDER = 62


def build(facts: Facts) -> Section | None:
    if (audit := facts.stress("leak_audit", LeakAudit)) is None:
        return None
    rows = [
        [
            leak.name.capitalize(),
            leak.auc,
            leak.honest_auc,
            None
            if leak.auc is None or leak.honest_auc is None
            else decimal(leak.auc - leak.honest_auc, 3, "+"),
            leak.description,
        ]
        for leak in audit.leaks
    ]
    header = ["Mistake", "Leaky AUC", "Honest AUC", "Difference", "What was done"]
    text = (
        "They show how much of a published figure such a mistake could explain. Beside each is the same "
        "pipeline on patient folds, with every step inside them; neither is corrected for the choice of "
        "the winner."
    )
    warning = Caution(
        "The leaky figures below are wrong on purpose. Never quote them as the model's performance."
    )
    section = Section("Leak audit", [warning, Paragraph(text), Table(header, rows, name="leak-audit")])
    return all_aggregate(section)
