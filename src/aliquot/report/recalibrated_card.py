"""A recalibrated version's card: what its parent's says of the model, and nothing of its calibration."""

import re

from aliquot.report.account import Account
from aliquot.report.blocks import TableBlock
from aliquot.report.flat_figures import figure_rows
from aliquot.report.model_card import markdown_bullets, markdown_table, markdown_text
from aliquot.report.wording import percent
from aliquot.targets.recalibration import ProposedRule

_KEPT = ("Training data", "Model", "What it reveals")
# The limits that come from the model and its training, by words that every release has used for them.
_OF_TRAINING = re.compile("simulated|serious warning|are few|no evidence|chance", re.IGNORECASE)


def recalibrated_card(
    account: Account, parents: str, parent: str, source: str, proposal: ProposedRule, unit: str | None
) -> str:
    """`parents` is the parent's card, and `parent` the start of its bundle's hash."""
    head, *rest = re.split(r"^## (.+)\n\n", parents, flags=re.MULTILINE)
    sections = {title: text.strip() for title, text in zip(rest[::2], rest[1::2], strict=True)}
    metrics, limits = proposal.metrics, list(proposal.limits)
    if "prevalence" in metrics:
        limits.append(f"The probabilities assume a prevalence of {percent(metrics['prevalence'])}.")
    if unit:
        limits.append(f"Only the answers for a {unit} are recalibrated, and not those for its samples.")
    limits.append("A recalibration holds for the site and the time that it was made for.")
    inherited = [line for line in sections.get("Limits", "").splitlines() if _OF_TRAINING.search(line)]
    rows = figure_rows(account, metrics, proposal.gains)
    doubt = f"“uncertain” where {account.doubt}, and " * bool(account.doubt)
    parts = [
        head.strip(),
        "## Limits",
        "\n".join([*inherited, markdown_bullets(limits)]),
        "## Recalibration",
        markdown_text(f"It has the model of the bundle {parent}, and was recalibrated on {source}."),
        markdown_bullets(proposal.changes),
        "## Performance",
        markdown_text(proposal.basis),
        markdown_table(TableBlock(["", "Estimate", "Change from its parent"], rows)),
        "## Input and output",
        sections.get("Input and output", "").partition("\n\n")[0],
        markdown_text(
            f"{account.gives(proposal.rule)} The status is {doubt}“unfamiliar” where the sample is unlike "
            "those of training."
        ),
        *(part for title in _KEPT if title in sections for part in (f"## {title}", sections[title])),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
