"""The commands that try registered versions on new patients, and mend them."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import click

from aliquot_scorer.errors import listing

_DEFAULT = "By default the champion, or without one the challenger."
_samples = click.option(
    "--samples", metavar="SHEET", type=click.Path(path_type=Path), help="The sample sheet of a matrix."
)
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, with the keys of metrics.json.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--version", "versions", multiple=True, help=f"A number or an alias; repeatable. {_DEFAULT}")
@_samples
@_as_json
def evaluate(file: Path, versions: tuple[str, ...], samples: Path | None, as_json: bool) -> None:
    """Score registered versions on a labelled FILE, side by side. Nothing is stored."""
    from aliquot.api import Study

    found = Study().evaluate(file, *versions, samples=samples)
    _tell_of_omitted(found.set_aside, found.left_out)
    if as_json:
        click.echo(json.dumps(found.as_dict(), indent=2))
        return
    from aliquot.report.flat_figures import figure_rows

    first = next(iter(found.figures))
    for number, figures in found.figures.items():
        gap, changes = "\n" * (number != first), found.changes.get(number, {})
        click.echo(
            f"{gap}Version {number}, on {figures['samples']:,} samples of {figures['patients']:,} patients"
        )
        _print_rows(figure_rows(figures, changes), f"Paired change from version {first}")


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("--version", help=f"Whose model to keep: a number or an alias. {_DEFAULT}")
@click.option("--prevalence", type=float, help="In place of outcomes: the share of cases, such as 0.05.")
@click.option("--since", type=click.DateTime(), help="Of the ledger, only answers from this local time on.")
@click.option("--site", help="Of the ledger, only this site's answers.")
@_samples
@_as_json
def recalibrate(
    file: Path | None,
    version: str | None,
    prevalence: float | None,
    since: datetime | None,
    site: str | None,
    samples: Path | None,
    as_json: bool,
) -> None:
    """Register a challenger with the same model and a new calibration, from a labelled FILE or the ledger."""
    from aliquot.api import Study
    from aliquot.report.flat_figures import figure_rows

    done = Study().recalibrate(file, version, prevalence, since=since, site=site, samples=samples)
    _tell_of_omitted(done.set_aside, done.left_out)
    proposal = done.proposal
    if as_json:
        said = {"version": done.version, "parent": done.parent, "changes": proposal.changes}
        click.echo(json.dumps(said | done.metrics, indent=2))
    elif done.version is None:
        click.echo(
            f"By {done.source}, nothing shows that version {done.parent} needs a change. None was made."
        )
    else:
        click.echo(f"Recalibrated version {done.parent} on {done.source}.")
        click.echo("\n".join([*proposal.changes, *proposal.limits, "", proposal.basis]))
        _print_rows(figure_rows(proposal.metrics, proposal.gains), f"Change from version {done.parent}")
        click.echo(f"\nVersion {done.version} is the challenger. Commit versions/. Next: aliquot promote")


def _tell_of_omitted(set_aside: Sequence[str], left_out: Mapping[str, int]) -> None:
    if set_aside:
        click.echo(
            f"Patients set aside, as they or copies of their samples were used in training or recalibration: "
            f"{len(set_aside):,} ({listing(set_aside)}).",
            err=True,
        )
    for cause, count in left_out.items():
        click.echo(f"Rows left out ({cause}): {count:,}.", err=True)


def _print_rows(rows: Sequence[Sequence[str]], changes: str) -> None:
    header = ["", "Estimate (95% interval)", changes * any(row[2] for row in rows)]
    for name, estimate, change in (header, *rows):
        click.echo(f"{name:22} {estimate:26} {change}".rstrip())


COMMANDS = [evaluate, recalibrate]
