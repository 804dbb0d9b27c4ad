"""The commands that read and add to the ledger."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from aliquot_scorer.cli import audit_options, outcomes_options

ALARM_STATUS = 3  # 1 is bad input, and 2 a mistyped command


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


@click.command()
@click.option(
    "--version", help="A number or an alias. By default the champion, or without one the challenger."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the keys of metrics.json.")
def monitor(version: str | None, as_json: bool) -> None:
    """Say whether the model in use is still right, and write a page. An alarm ends it with status 3."""
    from aliquot.monitoring.run import monitor_study
    from aliquot.monitoring.words import summary
    from aliquot.study.folder import StudyFolder

    findings = monitor_study(StudyFolder.find(), version, partial(click.echo, err=True))
    figures = findings.main.flat()
    click.echo(json.dumps(figures, indent=2) if as_json else summary(findings))
    if figures["alarm"]:
        raise SystemExit(ALARM_STATUS)


COMMANDS = [audit, outcomes, monitor]
