"""The commands that act on registered models."""

from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from aliquot.study.folder import StudyFolder
from aliquot_scorer.cli import predict_options, serve_options
from aliquot_scorer.errors import InputError


@click.command()
def models() -> None:
    """List the registered versions, and who promoted what."""
    from aliquot.api import Study
    from aliquot.targets import all_targets
    from aliquot.tracking.descent import PARENT_NUMBER_TAG
    from aliquot.tracking.history import events
    from aliquot.tracking.registry import WITHDRAWN_TAG

    registry = Study().registry
    if not (versions := registry.versions()):
        click.echo(
            f"No version of {registry.name!r} is registered. Next: aliquot run\n{registry.absence()}".strip()
        )
        return
    aliases = registry.aliases()
    titles = {each.figures.headline: each.figures.title for each in all_targets().values()}
    keys = {each.number: next((key for key in titles if key in each.tags), "auc") for each in versions}
    heading = f"{' / '.join(dict.fromkeys(titles[key] for key in keys.values())).upper()} (95% INTERVAL)"
    width = max(23, len(heading))
    click.echo(f"{'VERSION':8} {'ALIASES':21} {heading:{width}} {'REGISTERED (UTC)':17} WINNER")
    for version in versions:
        names = ", ".join(sorted(alias for alias, number in aliases.items() if number == version.number))
        ends = (_number(version.tags.get(keys[version.number] + end, "")) for end in ("", "_low", "_high"))
        headline = "{:.3f} ({:.3f} to {:.3f})".format(*ends)
        registered = datetime.fromtimestamp(version.created / 1000, UTC)
        click.echo(
            f"{version.number:8} {names:21} {headline:{width}} "
            f"{registered:%Y-%m-%d %H:%M}  {version.tags.get('winner', '')}"
            + (f", recalibrated from {parent}" if (parent := version.tags.get(PARENT_NUMBER_TAG)) else "")
            + ", holds a withdrawn patient" * (WITHDRAWN_TAG in version.tags)
        )
    for position, event in enumerate(events(registry)):
        when = f"{datetime.fromisoformat(event.when):%Y-%m-%d %H:%M}"
        click.echo(
            "\n" * (not position)
            + f"{when}  {event.who}: {event.action}, version {event.version}: {event.why}"
        )
    for clash in filter(None, map(registry.clash, versions)):
        click.echo(f"\nWarning: {clash}.")
    if absence := registry.absence():
        click.echo(f"\n{absence}")


def _number(tag: str) -> float:
    """Anyone may edit a tag in MLflow's UI."""
    try:
        return float(tag)
    except ValueError:
        return float("nan")


@click.command()
@click.argument("version", default="challenger")
@click.option("--reason", default="", help="Why, for the record.")
@click.option("--override", is_flag=True, help="Promote despite failed gates. Needs --reason.")
@click.option("--dry-run", is_flag=True, help="Change nothing. The exit status is 0 if it would be promoted.")
def promote(version: str, reason: str, override: bool, dry_run: bool) -> None:
    """Make VERSION (the challenger) the champion, if it passes the gates."""
    from aliquot.api import Study

    number = Study().promote(version, reason, override, tell=click.echo, dry_run=dry_run)
    outcome = (
        "would be the champion. Nothing was changed." if dry_run else "is the champion. Next: aliquot serve"
    )
    click.echo(f"Version {number} {outcome}")


@click.command()
@click.option("--reason", default="", help="Why, for the record.")
@click.option(
    "--override", is_flag=True, help="Even if it has learnt from a withdrawn patient. Needs --reason."
)
def rollback(reason: str, override: bool) -> None:
    """Make the previous champion the champion again."""
    from aliquot.api import Study

    click.echo(f"Version {Study().rollback(reason, override)} is the champion again.")


@click.command()
@click.argument("version")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--mlflow", "whole", is_flag=True, help="The whole MLflow model, for `mlflow models serve`.")
def fetch(version: str, folder: Path, whole: bool) -> None:
    """Copy the bundle of VERSION (a number or an alias) to DIR."""
    from aliquot.api import Study
    from aliquot.tracking.model_folder import BUNDLE

    registry = Study().registry
    number = registry.resolve(version).number
    registry.copy(number, "" if whole else BUNDLE, folder)
    click.echo(f"Wrote version {number} to {folder}.")


@click.command()
@click.argument("version", default="champion")
def trace(version: str) -> None:
    """Find the commit and data that made VERSION (the champion), and check them."""
    from aliquot.api import Study
    from aliquot.tracking.trace import ancestry, find_commit, verify, verify_recalibration

    registry = Study().registry
    line = ancestry(registry, wanted := registry.resolve(version))
    for child, parent in pairwise(line):
        commit = find_commit(registry.study, child)
        click.echo(
            f"Version {child.number} recalibrates version {parent.number}, as commit {commit} records."
        )
    commit = find_commit(registry.study, trained := line[-1])
    click.echo(f"Version {trained.number} was made by commit {commit}.")
    verdicts = verify(registry, trained, commit)
    verdicts += [verify_recalibration(registry, each, trained) for each in line[:-1]]
    click.echo("\n".join(map(str, verdicts)))
    if not all(verdict.passed for verdict in verdicts):
        raise InputError(f"Version {wanted.number} could not be checked against its commit.")
    what = "it" if trained is wanted else f"version {trained.number}"
    click.echo(f"To rebuild {what}: git checkout {commit[:12]} && dvc pull && aliquot run")


@click.command()
@predict_options
@click.option(
    "--version", help="A number or an alias. By default the champion, or without one the challenger."
)
def predict(version: str | None, site: str | None, **options: Any) -> None:
    """Score files, and print CSV."""
    from aliquot.api import Study
    from aliquot_scorer.batch import predict_to_csv

    with Study().recording_scorer(version, site, "predict") as scorer:
        predict_to_csv(scorer, **options)
    click.echo(f"Scored with version {scorer.version}. Recorded as request {scorer.request.id}.", err=True)


@click.command()
@serve_options
@click.option(
    "--shadow", metavar="VERSION", help="A number or an alias that also scores, into the ledger only."
)
def serve(host: str, port: int, workers: int, shadow: str | None) -> None:
    """Score over HTTP, following the champion."""
    from aliquot.scoring import serve as serve_study

    serve_study(StudyFolder.find(), host, port, workers, shadow)


@click.command()
@click.option("--port", default=5000, type=click.IntRange(1, 65535), show_default=True)
def ui(port: int) -> None:
    """Open MLflow's UI on this study."""
    from aliquot.tracking.location import server_uri
    from aliquot.tracking.ui import serve_ui

    if server_uri():
        raise InputError("MLFLOW_TRACKING_URI names a server, which has its own UI. Open that, or unset it.")
    serve_ui(StudyFolder.find(), port, click.echo)


COMMANDS = [models, promote, rollback, fetch, trace, predict, serve, ui]
