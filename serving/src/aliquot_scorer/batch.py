"""Files, folders and manifests in, CSV on standard output, a batch at a time."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import click

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.intake import Intake, Item
from aliquot_scorer.io.csv_output import write_csv
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.movement import Watch
from aliquot_scorer.names import called
from aliquot_scorer.pool import Pool
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.base import Result

_MOST_NOTICES = 5
_NO_MAPS = "Maps are drawn for classes and grades only."


def predict_to_csv(
    scorer: Scorer,
    files: Sequence[Path],
    maps: Path | None = None,
    axis: Path | None = None,
    reasons: bool = False,
    id_column: str | None = None,
    keep_going: bool = False,
    with_version: bool = False,
    unit: str | None = None,
    each: bool = False,
) -> None:
    """Notices go to standard error. A slide's heat map and GeoJSON go into the folder `maps`."""
    if each and unit is not None:
        raise InputError("--unit has no effect with --each, which pools nothing. Leave one of them out.")
    intake = scorer.intake(id_column, keep_going, not each, unit)
    paths, its_axis = [(file, str(file)) for file in files], (axis, str(axis)) if axis else None
    try:
        _print(scorer, intake, intake.items(paths, its_axis), maps, reasons or keep_going, with_version)
    except InputError as error:
        raise (error if keep_going else intake.all_faults(error, paths, its_axis)) from None


def _print(
    scorer: Scorer, intake: Intake, items: list[Item], maps: Path | None, reasons: bool, with_version: bool
) -> None:
    pool = Pool(scorer) if intake.reading.units else None
    if maps and not any(scorer.preparation.has_maps(item.path, item.name) for item in items):
        raise InputError(
            "--maps has no effect: only a slide that a tile model scores has maps. Leave it out."
        )
    if maps and not scorer.classes:
        raise InputError(f"--maps has no effect. {_NO_MAPS} Leave it out.")
    if intake.passed_over:
        click.echo(f"Not read, as in training: {listing(intake.passed_over, 4)}.", err=True)
    if intake.unused:
        click.echo(f"Not read, as the model does not use them: {listing(intake.unused, 4)}.", err=True)
    watch = Watch(scorer)
    results: Iterator[Result] = chain.from_iterable(
        _results(scorer, intake, item, maps, len(items) > 1, pool, watch) for item in items
    )
    if pool:
        deque(results, maxlen=0)
        results = iter(scorer.answer(pool).results())
    first = list(islice(results, 1))  # a file that is refused at once leaves the output empty
    header, rows = scorer.table(_with_notices(chain(first, results), reasons), bool(pool))
    header = header if reasons else header[:-1]
    with click.open_file("-", "w", encoding="utf-8") as output:
        version = (scorer.version,) * with_version
        write_csv(output, header + ["version"] * with_version, (row[: len(header)] + version for row in rows))
        output.flush()
    warnings = watch.warnings()
    for warning in warnings[:_MOST_NOTICES]:
        click.echo(f"Warning: {warning}", err=True)
    if len(warnings) > _MOST_NOTICES:
        click.echo(f"Warning: {len(warnings):,} files have moved as a whole.", err=True)


def _results(
    scorer: Scorer,
    intake: Intake,
    item: Item,
    maps: Path | None,
    is_one_of_several: bool,
    pool: Pool | None,
    watch: Watch,
) -> Iterator[Result]:
    def score(batch: Batch) -> list[Result]:
        return (scorer.score_into(pool, batch) if pool else scorer.score_batch(batch)).results()

    results = chain.from_iterable(
        map(score, watch.passing(intake.batches(item, is_one_of_several), item.name))
    )
    if not scorer.preparation.has_maps(item.path, item.name):
        yield from results
        return
    tiles = list(results)
    yield from tiles
    if not scorer.classes:
        click.echo(f"{item.name} gets no map. {_NO_MAPS} Each tile's id holds its place.", err=True)
    elif all(tile.probabilities for tile in tiles):  # a map with holes could hide the lesion
        click.echo(scorer.preparation.write_maps(item.path, tiles, maps or Path()), err=True)


def _with_notices(results: Iterator[Result], shows_reasons: bool) -> Iterator[Result]:
    counts = Counter[str]()
    for result in results:
        if result.reason:
            counts[result.status] += 1
            if not shows_reasons and counts.total() <= _MOST_NOTICES:
                name = called(result.id) if result.identified and result.samples is None else result.id
                click.echo(f"Unfamiliar: {name}: {result.reason}.", err=True)
        yield result
    if not shows_reasons and counts.total() > _MOST_NOTICES:
        noun = "samples" if result.samples is None else "units"
        click.echo(
            f"{counts.total():,} {noun} are unfamiliar. --reasons says why for each.",
            err=True,
        )
    if counts["refused"]:
        click.echo(f"Refused: {counts['refused']:,}. The column `reason` says why.", err=True)
