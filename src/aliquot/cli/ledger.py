"""The commands that read and add to the ledger."""

from pathlib import Path
from typing import Any

import click

from aliquot_scorer.cli import audit_options, outcomes_options


@click.command()
@audit_options
def audit(name: str, shadows: bool, as_json: bool) -> None:
    """Say what was answered for ID: a sample, a patient or a request."""
    from aliquot.api import Study
    from aliquot_scorer.ledger.printing import print_audit

    print_audit(name, Study().audit(name, shadows), as_json)


@click.command()
@outcomes_options
def outcomes(file: Path, as_json: bool, **options: Any) -> None:
    """Record true labels, from a table with ids."""
    from aliquot.api import Study
    from aliquot_scorer.ledger.printing import print_receipt

    print_receipt(Study().outcomes(file, **options), as_json)


COMMANDS = [audit, outcomes]
