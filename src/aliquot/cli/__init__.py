"""The `aliquot` command. It parses and prints, and imports the rest only when a command needs it."""

import click

from aliquot import __version__
from aliquot.cli import ledger, registry, study, versions
from aliquot_scorer.cli import Commands


@click.group(
    cls=Commands, commands=[*study.COMMANDS, *registry.COMMANDS, *versions.COMMANDS, *ledger.COMMANDS]
)
@click.version_option(__version__)
def main() -> None:
    """From a small biomedical cohort to a validated, explained and served prediction model.

    Begin with `aliquot init`. Every other command is run in a study's folder.
    """
