"""The `aliquot-scorer` command, and the options that `aliquot` shares with it.

Each command imports what it needs, so that `--help` is instant.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from aliquot_scorer import API_KEY_VARIABLE, LEDGER_VARIABLE, __version__
from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    from aliquot_scorer.ledger.store import Location

Command = TypeVar("Command", bound=Callable[..., Any])


class Commands(click.Group):
    """Ends bad input with its message and status 1."""

    def main(self, *args: Any, **options: Any) -> Any:
        # Windows would give a pipe or a file its local code page, in which a name such as TGF-β is an error.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*args, **options)

    def resolve_command(
        self, context: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(context, args)
        if command and not context.resilient_parsing:
            _refuse_repeats(command, click.Context(command, context, name, **command.context_settings), rest)
        return name, command, rest

    def invoke(self, context: click.Context) -> Any:
        # A fifth of a short command would go on searching its libraries' objects for garbage, also at exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(context)
        except InputError as error:
            raise click.ClickException(str(error)) from None


def _refuse_repeats(command: click.Command, context: click.Context, args: list[str]) -> None:
    """Of an option that is given twice, click would take the last and say nothing."""
    given = command.make_parser(context).parse_args(list(args))[2]
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1:
            raise click.UsageError(f"{option.opts[0]} is given more than once, and takes one value.", context)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


serve_options = _together(
    click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        help=f"Beyond loopback, the environment must set {API_KEY_VARIABLE}.",
    ),
    click.option(
        "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one."
    ),
    click.option(
        "--workers", default=1, show_default=True, type=click.IntRange(1), help="Processes that answer."
    ),
)
predict_options = _together(
    click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path)),
    click.option(
        "--maps",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for a slide's heat map and GeoJSON. By default, the current one.",
    ),
    click.option(
        "--axis", type=click.Path(path_type=Path), help="A file of wavenumbers, for spectra that have none."
    ),
    click.option("--reasons", is_flag=True, help="Add a column that says why a sample is unfamiliar."),
    click.option("--id", "id_column", metavar="COL", help="The column that names the samples."),
    click.option(
        "--keep-going", is_flag=True, help="Give what cannot be scored the status `refused`, and go on."
    ),
    click.option("--unit", metavar="NAME", help="All that is given is this one patient, specimen or slide."),
    click.option("--each", is_flag=True, help="Print a row for each sample, even if the model pools them."),
    click.option("--site", metavar="NAME", help="Where the samples were taken, for the ledger."),
    click.option("--with-version", is_flag=True, help="Add a column with the version that scored."),
)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
audit_options = _together(
    click.argument("name", metavar="ID"),
    click.option("--shadows", is_flag=True, help="Also list shadows' answers, which were told to nobody."),
    _json,
)
outcomes_options = _together(
    click.argument("file", type=click.Path(path_type=Path)),
    click.option("--id", "id_column", metavar="COL", help="The column that names the samples."),
    click.option("--label", "label_column", metavar="COL", help="The column that holds the labels."),
    click.option(
        "--retract", is_flag=True, help="Take back the outcomes of these ids, as recorded in error."
    ),
    _json,
)
_bundle = click.argument("bundle", type=click.Path(path_type=Path))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Score samples with an Aliquot bundle, such as a study's results/model."""


@main.command()
@_bundle
@predict_options
def predict(bundle: Path, site: str | None, **options: Any) -> None:
    """Score files, folders or manifests, and print the results as CSV."""
    from aliquot_scorer.batch import predict_to_csv
    from aliquot_scorer.scorer import Scorer

    scorer = Scorer.load(bundle)
    if not (site or os.environ.get(LEDGER_VARIABLE, "").strip()):
        predict_to_csv(scorer, **options)
        return
    from aliquot_scorer.ledger.recording import RecordingScorer

    with _ledger_for("--site").open() as ledger:
        predict_to_csv(recording := RecordingScorer(scorer, ledger, "predict", site), **options)
    click.echo(f"Recorded as request {recording.request.id}.", err=True)


@main.command()
@_bundle
@serve_options
@click.option(
    "--shadow", metavar="BUNDLE", type=click.Path(path_type=Path), help="Also scores, into the ledger only."
)
def serve(bundle: Path, host: str, port: int, workers: int, shadow: Path | None) -> None:
    """Score over HTTP, and follow changes to the bundle's folder."""
    from aliquot_scorer.http.server import run_server
    from aliquot_scorer.http.service import Records
    from aliquot_scorer.http.sources import FolderSource
    from aliquot_scorer.ledger.store import Location

    location = _ledger_for("--shadow") if shadow else Location.from_environment()
    records = Records(location, shadow=FolderSource(shadow) if shadow else None) if location else None
    run_server(FolderSource(bundle), host, port, workers, records=records)


@main.command()
@audit_options
def audit(name: str, shadows: bool, as_json: bool) -> None:
    """Say what was answered for ID: a sample, a patient or a request."""
    from aliquot_scorer.ledger.audit import audit as audited
    from aliquot_scorer.ledger.printing import print_audit

    with _ledger_for("audit").open(create=False) as ledger:
        print_audit(name, audited(ledger, None, name, shadows), as_json)


@main.command()
@_bundle
@outcomes_options
def outcomes(bundle: Path, file: Path, as_json: bool, **options: Any) -> None:
    """Record true labels, from a table with ids."""
    from aliquot_scorer.ledger.outcomes import OutcomeDesk, OutcomeForm
    from aliquot_scorer.ledger.printing import print_receipt
    from aliquot_scorer.scorer import Scorer

    with _ledger_for("outcomes").open(create=False) as ledger:
        desk = OutcomeDesk(ledger, Scorer.load(bundle), OutcomeForm(), **options)
        print_receipt(desk.take_file(file, str(file)), as_json)


def _ledger_for(purpose: str) -> "Location":
    from aliquot_scorer.ledger.store import Location

    if location := Location.from_environment():
        return location
    raise InputError(
        f"`{purpose}` needs a ledger. Set {LEDGER_VARIABLE} to a file's path or a PostgreSQL URL."
    )
