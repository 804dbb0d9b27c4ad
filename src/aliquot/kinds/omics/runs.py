"""The runs of a wide table or of a matrix, prepared, each with its row of the sheet."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import cast

import numpy as np

from aliquot.cohort.cohort import Exclusion, Finding
from aliquot.cohort.column_types import settle_inputs
from aliquot.cohort.exclusions import refuse_idle_exclusions
from aliquot.cohort.kind import Contents
from aliquot.cohort.roles import check_patterns, matches
from aliquot.cohort.source import Source
from aliquot.kinds.omics.join import best_column, join, name_parts, run_spellings, spelling
from aliquot.kinds.omics.scale import describe, exceeds_logs, settle_scale
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.omics.preparation import OmicsPreparation, Scale
from aliquot_scorer.kinds.omics.readers.columns import holds_numbers
from aliquot_scorer.kinds.omics.readers.export import Known
from aliquot_scorer.kinds.omics.readers.formats import open_export
from aliquot_scorer.kinds.omics.readers.matrix import Matrix, OwnSheet
from aliquot_scorer.kinds.omics.readers.plain import read_matrix
from aliquot_scorer.kinds.table.preparation import TablePreparation


@dataclass(frozen=True)
class Runs:
    preparation: OmicsPreparation
    matrix: FloatArray
    positions: IntArray  # each run's position in the source's sheet
    ids: list[str]
    findings: list[Finding] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)


def own_runs(source: Source, sheet: OwnSheet) -> Runs:
    """Of a file that describes its own samples. As with a sample sheet, only the analytes are features."""
    data, matrix = source.study.settings.data, sheet.matrix
    ids = source.ids.tolist() if data.id else [matrix.runs[row] for row in sheet.rows]
    matrix, positions = replace(matrix, runs=ids, values=matrix.values[sheet.rows]), np.arange(len(sheet))
    if frozen := cast(OmicsPreparation | None, source.frozen):
        return Runs(frozen, frozen.from_matrix(matrix, source.name).matrix, positions, ids)
    preparation, prepared, findings = _settle(source, matrix)
    if others := [sheet.header[at] for at in source.features]:
        findings.append(Finding(f"Not features, because they describe the samples: {listing(others)}."))
    return Runs(preparation, prepared, positions, ids, findings)


def wide_runs(source: Source) -> Runs:
    positions, ids = np.arange(len(source.sheet)), source.ids.tolist()
    if frozen := cast(OmicsPreparation | None, source.frozen):
        return Runs(frozen, frozen.from_table(source.sheet).matrix, positions, ids)
    data, options = source.study.settings.data, source.study.settings.prepare.omics
    specimen = source.sheet.find(options.replicates) if options.replicates else None
    inputs, findings = settle_inputs(source, (at for at in source.features if at != specimen))
    if options.quantity and not data.external_samples:
        findings.append(Finding("`prepare.omics.quantity` has no effect: a wide table has one quantity."))
    values = TablePreparation(inputs, None, data.censored_as_limit).from_table(source.sheet).matrix
    is_other = np.array([bool(item.levels) for item in inputs], bool) | _look_like_covariates(values)
    names = [item.name for item, other in zip(inputs, is_other, strict=True) if not other]
    matrix = Matrix(ids, names, [""] * len(names), values[:, ~is_other])
    preparation, prepared, settled = _settle(source, matrix)
    covariates = tuple(item for item, other in zip(inputs, is_other, strict=True) if other)
    if covariates:
        findings.append(Finding(f"Features, but no abundances: {listing(item.name for item in covariates)}."))
    preparation = OmicsPreparation(
        preparation.analytes, preparation.scale, covariates, None, data.id, data.censored_as_limit
    )
    return Runs(preparation, np.hstack([prepared, values[:, is_other]]), positions, ids, findings + settled)


def _look_like_covariates(values: FloatArray) -> BoolArray:
    """Columns of small codes or with negative values, where they are rare: a logarithm would erase them."""
    is_code = np.all(np.isnan(values) | np.isin(values, np.arange(11)), axis=0)
    is_large = exceeds_logs(values)  # such a column is an analyte, and its negative value a fault
    is_signed = np.any(values < 0, axis=0) & ~is_large & (is_large.sum() > values.shape[1] / 2)
    is_odd = is_code | is_signed
    return is_odd & (is_odd.sum() <= max(3, len(is_odd) / 50))


def joined_runs(source: Source) -> Runs:
    data, options = source.study.settings.data, source.study.settings.prepare.omics
    frozen = cast(OmicsPreparation | None, source.frozen)
    sheet = source.whole_sheet
    matrix = read_runs(source)
    column, rows = join(sheet, matrix.runs, data, options, source.name)
    position_of = {int(row): position for position, row in enumerate(source.sheet.rows)}
    used = [run for run, row in enumerate(rows) if row in position_of]
    if not used:
        raise InputError(f"No run of {source.name} has a label in {sheet.name}. Check `data.label`.")
    positions = np.array([position_of[rows[run]] for run in used])
    strangers = [run for run, row in zip(matrix.runs, rows, strict=True) if row < 0]
    names = source.ids.tolist() if data.id else source.sheet.text(column)
    absent = sorted(set(range(len(source.sheet))) - set(positions.tolist()))
    exclusions = [Exclusion(-1, run, "not in the sample sheet") for run in strangers]
    exclusions += [source.exclusion(position, "not in the matrix", names[position]) for position in absent]
    findings = [
        Finding(f"Left out, because {lacking} lacks them: {listing(lone)}.")
        for lacking, lone in (
            (sheet.name, strangers),
            (source.name, [names[position] for position in absent]),
        )
        if lone
    ]
    matrix = replace(matrix, runs=[matrix.runs[run] for run in used], values=matrix.values[used])
    if frozen:
        preparation, prepared = frozen, frozen.from_matrix(matrix, source.name).matrix
    else:
        check_patterns([*sheet.header, *matrix.analytes, *matrix.titles], data, source.name)
        preparation, prepared, settled = _settle(source, matrix)
        findings += settled
    return Runs(
        preparation, prepared, positions, [names[position] for position in positions], findings, exclusions
    )


def contents(source: Source) -> Contents:
    matrix, options = read_runs(source), source.study.settings.prepare.omics
    listed = {spelling(cell): cell for cell in source.sheet.text(0)}
    runs = [listed.get(spelling(name), name) for name in name_parts(options.run_pattern, matrix.runs)]
    return Contents(runs, [*matrix.analytes, *filter(None, matrix.titles)])


def read_runs(source: Source) -> Matrix:
    """The matrix, whichever way round it is: the sheet's names are in its header, or in one column."""
    frozen, sheet = cast(OmicsPreparation | None, source.frozen), source.whole_sheet
    options = source.study.settings.prepare.omics
    quantity = frozen.quantity if frozen else options.quantity
    export, kind = open_export(
        source.path, source.name, Known(samples=run_spellings(sheet), quantity=quantity)
    )
    if kind:
        matrix = kind.read(export)
    elif (column := _column_of_runs(export.first, sheet, options.run_pattern)) is None:
        matrix = read_matrix(export.blocks(), quantity)
    else:
        return _read_wide(export.blocks(), column, sheet)
    runs = max(
        (matrix.runs, *matrix.aliases),
        key=lambda runs: best_column(sheet, name_parts(options.run_pattern, runs))[1],
    )
    return replace(matrix, runs=runs)


def _column_of_runs(table: Table, sheet: Table, pattern: str | None) -> int | None:
    in_header = best_column(sheet, name_parts(pattern, table.header))[1]
    names = range(min(len(table.header), 3))
    in_column = [
        best_column(sheet, name_parts(pattern, list(set(table.text(position)))))[1] for position in names
    ]
    if in_header == max(in_column) == 0:  # the names need a pattern; cohorts have more analytes than runs
        return 0 if len(table.header) > 20 * len(sheet) else None
    return in_column.index(max(in_column)) if max(in_column) > in_header else None


def _read_wide(blocks: Iterator[Table], column: int, sheet: Table) -> Matrix:
    first = next(blocks)
    positions = [
        position
        for position, name in enumerate(first.header)
        if position != column and sheet.find(name) is None and holds_numbers(first, position)
    ]
    runs, values = [], []
    for block in chain([first], blocks):
        runs += block.text(column)
        values.append(block.numbers(positions))
    if repeated := [run for run, count in Counter(map(spelling, runs)).items() if count > 1]:
        raise InputError(f"{first.name} has the runs {listing(repeated)} more than once. Name each run once.")
    analytes = [first.header[position] for position in positions]
    return Matrix(
        runs, analytes, [""] * len(analytes), np.concatenate(values), run_column=first.header[column]
    )


def _refuse_negatives(source: Source, matrix: Matrix, scale: Scale) -> None:
    exclude = source.study.settings.data.exclude
    signed = [
        at
        for at in np.flatnonzero((matrix.values < 0).any(axis=0))
        if not any(matches(name, exclude) for name in (matrix.analytes[at], matrix.titles[at]) if name)
    ]
    try:
        scale.check(
            matrix.values[:, signed], matrix.runs, [matrix.analytes[at] for at in signed], source.name
        )
    except InputError as error:
        raise InputError(
            f"{error} If the values are logarithms, set `prepare.omics.logged`; if the column is no analyte, "
            "list it under `data.covariates` or `data.exclude`."
        ) from None


def _settle(source: Source, matrix: Matrix) -> tuple[OmicsPreparation, FloatArray, list[Finding]]:
    data, options = source.study.settings.data, source.study.settings.prepare.omics
    if repeated := [name for name, count in Counter(matrix.analytes).items() if count > 1]:
        raise InputError(
            f"{source.name} has the analytes {listing(repeated)} more than once. Give each row a name of its "
            "own in the first column, or merge the rows."
        )
    if not np.isfinite(matrix.values).any():
        raise InputError(
            f"{source.name} holds no abundances. Check the file, `data.kind` and `data.exclude`."
        )
    if data.samples:
        refuse_idle_exclusions(data, [*matrix.analytes, *filter(None, matrix.titles)])
    scale, finding = settle_scale(matrix.values, options, matrix.is_logged)
    _refuse_negatives(source, matrix, scale)
    prepared, findings = scale.apply(matrix.values), [finding, *map(Finding, matrix.notes)]
    is_seen = np.any(~np.isnan(prepared), axis=0)
    kept = [
        position
        for position, (name, title) in enumerate(zip(matrix.analytes, matrix.titles, strict=True))
        if is_seen[position]
        and not matches(name, data.exclude)
        and not (title and matches(title, data.exclude))
    ]
    if not kept:
        raise InputError(f"{source.name} has no analyte left to learn from. Check `data.exclude`.")
    if matrix.quantity:
        findings.append(Finding(f"The columns of {matrix.quantity!r} are read."))
    if matrix.decoys:
        findings.append(
            Finding(f"{matrix.decoys} decoys, contaminants and site-only identifications are left out.")
        )
    if not is_seen.all():
        findings.append(Finding(f"{(~is_seen).sum()} analytes that no sample has are left out."))
    prepared = prepared[:, kept]
    analytes = describe([matrix.analytes[at] for at in kept], [matrix.titles[at] for at in kept], prepared)
    return (
        OmicsPreparation(analytes, scale, quantity=matrix.quantity, id_column=matrix.run_column),
        prepared,
        findings,
    )
