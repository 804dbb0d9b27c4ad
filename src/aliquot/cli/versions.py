"""The commands that try registered versions on new patients, and mend them."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from aliquot.cli.pairs import pairs
from aliquot_scorer.errors import listing

if TYPE_CHECKING:
    from aliquot.monitoring.withdrawal import Whereabouts

_DEFAULT = "By default the champion, or without one the challenger."
_samples = click.option(
    "--samples", metavar="SHEET", type=click.Path(path_type=Path), help="The sample sheet of a matrix."
)
_blocks = click.option(
    "--block", "blocks", metavar="NAME=PATH", multiple=True, help="FILE's patients' file of a block."
)
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, with the keys of metrics.json.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--version", "versions", multiple=True, help=f"A number or an alias; repeatable. {_DEFAULT}")
@_samples
@_blocks
@_as_json
def evaluate(
    file: Path, versions: tuple[str, ...], samples: Path | None, blocks: tuple[str, ...], as_json: bool
) -> None:
    """Score registered versions on a labelled FILE, side by side. Nothing is stored."""
    from aliquot.api import Study

    found = Study().evaluate(file, *versions, samples=samples, blocks=pairs(blocks, "--block NAME=PATH"))
    _tell_of_omitted(found.set_aside, found.left_out)
    if as_json:
        click.echo(json.dumps(found.as_dict(), indent=2))
        return
    from aliquot.report.flat_figures import figure_rows

    first = next(iter(found.figures))
    for number, figures in found.figures.items():
        gap, changes = "\n" * (number != first), found.changes.get(number, {})
        click.echo(
            f"{gap}Version {number}, in {figures['samples']:,} answers for {figures['patients']:,} patients"
        )
        _print_rows(figure_rows(found.account, figures, changes), f"Paired change from version {first}")


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("--version", help=f"Whose model to keep: a number or an alias. {_DEFAULT}")
@click.option("--prevalence", type=float, help="In place of outcomes: the share of cases, such as 0.05.")
@click.option("--since", type=click.DateTime(), help="Of the ledger, only answers from this local time on.")
@click.option("--site", help="Of the ledger, only this site's answers.")
@_samples
@_blocks
@_as_json
def recalibrate(
    file: Path | None,
    version: str | None,
    prevalence: float | None,
    since: datetime | None,
    site: str | None,
    samples: Path | None,
    blocks: tuple[str, ...],
    as_json: bool,
) -> None:
    """Register a challenger with the same model and a new calibration, from a labelled FILE or the ledger."""
    from aliquot.api import Study
    from aliquot.report.flat_figures import figure_rows

    done = Study().recalibrate(
        file,
        version,
        prevalence,
        since=since,
        site=site,
        samples=samples,
        blocks=pairs(blocks, "--block NAME=PATH"),
    )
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
        _print_rows(
            figure_rows(done.account, proposal.metrics, proposal.gains), f"Change from version {done.parent}"
        )
        click.echo(f"\nVersion {done.version} is the challenger. Commit versions/. Next: aliquot promote")


@click.command()
@click.argument("patient")
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def withdraw(patient: str, yes: bool) -> None:
    """List where PATIENT is and, once confirmed, keep them out of later runs and clear what can be."""
    from aliquot.api import Study

    study = Study()

    def is_confirmed(found: "Whereabouts") -> bool:
        lines = [f"Version {number} {how}." for number, how in found.versions.items()]
        lines += [f"{name}: row {', '.join(map(str, rows))}." for name, rows in found.files.items()]
        lines += [f"To be deleted: {each.relative_to(study.root).as_posix()}." for each in found.results]
        lines += [
            f"To be erased from the ledger: the answer for {each.id or each.patient!r} by version "
            f"{each.origin.version}, {datetime.fromtimestamp(each.origin.time, UTC):%Y-%m-%d %H:%M} UTC."
            for each in found.answers
        ]
        lines += [f"To be erased from the ledger: outcomes, {found.outcomes:,}."] * bool(found.outcomes)
        click.echo("\n".join(lines))
        return yes or click.confirm(f"Withdraw {found.patient!r}? This cannot be undone", abort=True)

    found = study.withdraw(patient, is_confirmed)
    marked = " Those versions now need an override to become the champion." * bool(found.versions)
    click.echo(f"\nWithdrawn, and the cache is cleared.{marked} What remains:")
    click.echo("\n".join(f"- {each}" for each in found.remains))
    click.echo("Next: aliquot run, then commit, git push and dvc push")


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
    first, second = (
        max(least, *(len(row[at]) for row in (header, *rows))) for at, least in enumerate((22, 26))
    )
    for name, estimate, change in (header, *rows):
        click.echo(f"{name:{first}} {estimate:{second}} {change}".rstrip())


COMMANDS = [evaluate, recalibrate, withdraw]
