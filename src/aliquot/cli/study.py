"""The commands that make, check and run a study."""

import gc
import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from aliquot.cli.pairs import pairs
from aliquot.runtime import launch
from aliquot.runtime.garbage import SELDOM
from aliquot.stages import STAGES, run_stage, use_one_thread
from aliquot.study.folder import FORMAT, StudyFolder
from aliquot_scorer.errors import InputError, listing


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--recipe",
    default="auto",
    help="auto (the default), raman-bands, raman-grading, clinical-ann, protein-panel or histology-tiles.",
)
@click.option("--paper", is_flag=True, help="Use the paper's full protocol.")
@click.option(
    "--data",
    "path",
    metavar="PATH",
    help="A table, a matrix, a manifest, or a folder of spectra or images. By default, a demo cohort.",
)
@click.option("--samples", metavar="SHEET", help="The sample sheet of a matrix or a folder.")
@click.option("--layout", metavar="LEVELS", help="What a folder's levels are, such as site/class/patient.")
@click.option("--label", metavar="COL", help="The column to predict. A folder's names need none.")
@click.option(
    "--target", metavar="NAME", help="What the outcome is: classes (the default), ordered, number or time."
)
@click.option("--order", metavar="GRADE", multiple=True, help="For ordered: each grade, lowest first.")
@click.option(
    "--time",
    metavar="COL",
    multiple=True,
    help="The follow-up until the event in --label. Twice, for two dates.",
)
@click.option(
    "--horizon",
    "horizons",
    metavar="T",
    multiple=True,
    help="When to state the risk: in the unit of --time, or days.",
)
@click.option("--positive", metavar="VALUE", multiple=True, help="A label that counts as positive.")
@click.option("--patient", metavar="COL", help="The column that names the patient.")
@click.option("--site", metavar="COL", help="The column that names the hospital or batch.")
@click.option("--id", metavar="COL", help="The column that names the sample.")
@click.option("--comparator", "comparators", metavar="COL", multiple=True, help="An existing score to beat.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Columns that are not features.")
@click.option(
    "--where", metavar="COL=VALUE", multiple=True, help="Use only such rows. Repeat it for more values."
)
@click.option(
    "--covariate", "covariates", metavar="COL", multiple=True, help="A column, such as age, to add to."
)
@click.option("--block", "blocks", metavar="NAME=PATH", multiple=True, help="A further file of any kind.")
@click.option(
    "--external-block",
    "external_blocks",
    metavar="COHORT:NAME=PATH",
    multiple=True,
    help="An external cohort's file of a block.",
)
@click.option("--external", metavar="NAME=PATH", multiple=True, help="A cohort to score once, at the end.")
@click.option(
    "--encoder",
    metavar="MODEL",
    help="A pretrained network for tiles: a hub's name, a folder or an ONNX file.",
)
@click.option(
    "--set", "assignments", metavar="KEY=YAML", multiple=True, help="Any key of params.yaml, dotted."
)
def init(
    folder: Path,
    recipe: str,
    paper: bool,
    where: tuple[str, ...],
    external: tuple[str, ...],
    blocks: tuple[str, ...],
    external_blocks: tuple[str, ...],
    encoder: str | None,
    assignments: tuple[str, ...],
    **data: Any,
) -> None:
    """Make a study in DIR, with a copy of its data."""
    from aliquot.scaffold.create import create_study, data_settings
    from aliquot.study.params import parse

    wanted: dict[str, list[str]] = {}
    for text in where:
        ((column, value),) = pairs((text,), "--where COL=VALUE").items()
        wanted.setdefault(column, []).append(value)
    given = data_settings(
        where=wanted,
        external=pairs(external, "--external NAME=PATH"),
        blocks=(files := pairs(blocks, "--block NAME=PATH")),
        **data,
    )
    if encoder is not None:
        given["prepare", "tiles", "encoder"] = encoder
    for both, path in pairs(external_blocks, "--external-block COHORT:NAME=PATH").items():
        cohort, _, block = both.rpartition(":")
        if not cohort or block not in files:
            raise InputError(
                f"--external-block takes COHORT:NAME=PATH, with a NAME that --block gives, not {both!r}."
            )
        given["data", "blocks", block, "external", cohort] = path
    for key, text in pairs(assignments, "--set KEY=YAML").items():
        if (keys := tuple(key.split("."))) in given:
            raise InputError(f"{key} is given more than once: by --set, and by its own option. Keep one.")
        given[keys] = parse(text, f"--set {key}")
    for line in create_study(folder, recipe, paper, given):
        click.echo(line)
    click.echo(f"Made the study {folder}. Its settings are in params.yaml.")
    if sys.platform == "win32":  # cmd knows no single quotes, and Windows PowerShell no `&&`
        click.echo(f'Next: cd "{folder}", then aliquot check, then aliquot run')
    else:
        click.echo(f"Next: cd {shlex.quote(str(folder))} && aliquot check && aliquot run")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def check(as_json: bool) -> None:
    """Show what was read, before any fitting."""
    from aliquot.api import Study

    found = Study().check()
    if as_json:
        click.echo(json.dumps(found, indent=2, ensure_ascii=False))
        return
    classes = [
        f"{name} {count}" + " (positive)" * (name == found["positive"])
        for name, count in found["classes"].items()
    ]
    click.echo(f"Samples     {found['samples']}, of {found['patients']} patients")
    click.echo(f"Features    {found['features']} ({found['kind']})")
    if "outcome" in found:
        click.echo(f"Outcome     {found['outcome']}")
    click.echo(f"{'Groups' if 'outcome' in found else 'Classes':11} {', '.join(classes)}")
    for name, block in found.get("blocks", {}).items():
        size = f"{block['features']} features ({block['kind']})"
        lacking = f"; lacking: {listing(block['lacking'])}" * bool(block["lacking"])
        click.echo(f"Block       {name}: {size}, of {block['patients']} patients{lacking}")
    click.echo(f"Candidates  {found['candidates']}")
    for reason, count in found["dropped_reasons"].items():
        click.echo(f"Dropped     {count}: {reason}")
    for warning in found["warnings"]:
        click.echo(f"Warning     {warning}")
    click.echo("Next        aliquot run")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("dvc_options", nargs=-1, type=click.UNPROCESSED)
def run(dvc_options: tuple[str, ...]) -> None:
    """Run the stages that are out of date (dvc repro)."""
    from aliquot.runtime.warm_start import warm_start

    gc.set_threshold(SELDOM)
    study = StudyFolder.find()
    use_one_thread()  # first, as NumPy fixes its number of threads when it is imported
    study.settings  # noqa: B018 (DVC would name a fault in params.yaml less clearly)
    launch.import_dvc()
    with warm_start(_run_alone):
        sys.exit(launch.repro(study, dvc_options))


def _run_alone(name: str) -> None:
    click.get_current_context().find_root().command.main(["stage", name], "aliquot")


@click.command()
@click.argument("sample", metavar="ID")
@click.option(
    "--output", type=click.Path(path_type=Path), default="waterfall.svg", help="An SVG or PNG file."
)
def explain(sample: str, output: Path) -> None:
    """Draw the explanation of one sample of the cohort."""
    from aliquot.report.waterfall import draw_waterfall

    study = StudyFolder.find()
    if study.format < FORMAT and study.tracked_model.is_dir():
        sys.exit(launch.as_released(study, ["explain", "--output", str(output), "--", sample]))
    study.allow_own_code()
    draw_waterfall(study, sample, output)
    click.echo(f"Wrote {output}.")


@click.command(hidden=True)
@click.argument("name", type=click.Choice(STAGES))
def stage(name: str) -> None:
    """Run one stage. This is what dvc.yaml calls."""
    gc.set_threshold(SELDOM)  # for good, as going back would start a search
    run_stage(StudyFolder.find(), name)


COMMANDS = [init, check, run, explain, stage]
