"""Matrices of abundances with analytes in rows: MaxQuant, FragPipe, DIA-NN, Spectronaut and plain ones."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.readers import limits
from aliquot_scorer.readers.allowance import VALUES, spend
from aliquot_scorer.readers.cells import is_counter, key
from aliquot_scorer.readers.table import Table

# In order of preference.
_ID_COLUMNS = (
    "Precursor.Id",
    "Majority protein IDs",
    "Protein IDs",
    "Protein.Group",
    "PG.ProteinGroups",
    "PG.ProteinAccessions",
    "Protein ID",
)
_GENE_COLUMNS = ("Gene names", "Genes", "PG.Genes", "Gene", "Gene name", "Gene symbol", "gene_name", "Symbol")
_QUANTITIES = {
    "LFQ intensity": r"LFQ intensity (.+)",
    "Reporter intensity corrected": r"Reporter intensity corrected (.+)",
    "iBAQ": r"iBAQ (?!peptides$)(.+)",
    "Intensity": r"Intensity (.+)",
    "MaxLFQ Intensity": r"(.+) MaxLFQ Intensity",
    "PG.Quantity": r"(?:\[\d+\] ?)?(.+)\.PG\.Quantity",
    "PG.MS2Quantity": r"(?:\[\d+\] ?)?(.+)\.PG\.MS2Quantity",
}
# Reports with one row per run and protein: the column of runs, and that of quantities.
_LONG_REPORTS = (("Run", "PG.MaxLFQ"), ("R.FileName", "PG.Quantity"))
_NUMERIC_NOTES = {"n.sequences", "n.proteotypic.sequences", "proteotypic", "precursor.charge"}
_NUMERIC_NOTES |= {"chr", "start", "end", "length", "entrez_gene_id"}  # as beside counts of reads
_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
_DECOY_PREFIXES = ("REV__", "CON__", "rev_", "contam_")
_NO_ANALYTES = ["", "total", "sum", "grand total"]
# HTSeq's and STAR's tallies of the reads that belong to no gene.
_NO_ANALYTES += ["__no_feature", "__ambiguous", "__too_low_aqual", "__not_aligned", "__alignment_not_unique"]
_NO_ANALYTES += ["n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous"]
_RUN_SUFFIX = re.compile(r"(?:\.(?:d|raw|mzml|mzxml|wiff2?|dia|htrms)){1,4}$", re.IGNORECASE)


@dataclass(frozen=True)
class Matrix:
    runs: list[str]
    analytes: list[str]
    titles: list[str]  # gene names, or empty
    values: FloatArray  # runs x analytes, as written
    quantity: str | None = None  # which of a search engine's families of columns was read
    decoys: int = 0  # rows left out as decoys, contaminants or identified only by site
    run_column: str | None = None  # where runs are rows: the column that names them


def run_name(text: str) -> str:
    """A run's name without the folder and extension of its raw file."""
    return _RUN_SUFFIX.sub("", re.split(r"[\\/]", text)[-1]) if _RUN_SUFFIX.search(text) else text


def is_engine_report(table: Table) -> bool:
    return _first(table, _ID_COLUMNS) is not None


def _analyte_column(table: Table) -> int:
    """The first column, unless it holds abundances or row numbers and another holds names."""
    if (known := _first(table, _ID_COLUMNS)) is not None:
        return known
    columns = range(len(table.header))
    first = next(at for at in columns if any(table.text(at)))
    values = table.parsed(first)
    if np.isinf(values).any() or not ((values % 1 > 0).any() or is_counter(values)):
        return first
    return next((at for at in columns if np.isinf(table.parsed(at)).mean() > 0.5), first)


def holds_numbers(table: Table, position: int) -> bool:
    """Mostly so: one slip does not turn a run into a column of notes."""
    values = table.parsed(position)
    is_empty = np.isnan(values).all()
    return table.is_named(position) and bool(is_empty or np.isfinite(values).sum() > np.isinf(values).sum())


def read_matrix(blocks: Iterator[Table], quantity: str | None = None) -> Matrix:
    """Read a table whose rows are analytes. `quantity` picks the columns, such as `iBAQ`."""
    first = next(blocks)
    blocks = chain([first], blocks)
    for run_column, value_column in _LONG_REPORTS:
        if is_engine_report(first) and None not in (first.find(run_column), first.find(value_column)):
            return _pivot(blocks, run_column, value_column)
    ids, genes = _analyte_column(first), _first(first, _GENE_COLUMNS)
    quantity, runs = _run_columns(first, ids, quantity)
    analytes, titles, values, decoys = [], [], [], 0
    for block in blocks:
        is_decoy = _decoys(block, ids)
        decoys += int(is_decoy.sum())
        block = block.take(~is_decoy & ~np.isin(list(map(key, block.text(ids))), _NO_ANALYTES))
        analytes += block.text(ids)
        titles += [""] * len(block) if genes is None else block.text(genes)
        limits.check_limit(len(analytes) * len(runs), limits.TABLE_CELLS, "cells", first.name)
        values.append(block.numbers(list(runs)))
    return Matrix(list(runs.values()), analytes, titles, np.concatenate(values).T, quantity, decoys)


def _first(table: Table, columns: Iterable[str]) -> int | None:
    return next((position for column in columns if (position := table.find(column)) is not None), None)


def _run_columns(table: Table, ids: int, quantity: str | None) -> tuple[str | None, dict[int, str]]:
    families = {
        family: runs
        for family, pattern in _QUANTITIES.items()
        if (
            runs := {
                position: match[1]
                for position, column in enumerate(table.header)
                if (match := re.fullmatch(pattern, column, re.IGNORECASE))
            }
        )
    }
    if families:
        if quantity and quantity not in families:
            raise InputError(
                f"{table.name} has no columns of {quantity!r}, only of {listing(families)}, which are on "
                "another scale. Export that quantity."
            )
        quantity = quantity or next(iter(families))
        return quantity, _shortened(families[quantity])
    notes = _NUMERIC_NOTES | set(map(key, _GENE_COLUMNS))
    runs = {
        position: column
        for position, column in enumerate(table.header)
        if position != ids and key(column) not in notes and holds_numbers(table, position)
    }
    if not runs:
        raise InputError(f"{table.name} has no column of abundances. Check that it is the right file.")
    return None, _shortened(runs)


def _shortened(runs: dict[int, str]) -> dict[int, str]:
    """Runs of one name in different folders keep their folders."""
    short = {position: run_name(run) for position, run in runs.items()}
    return short if len(set(short.values())) == len(short) else runs


def _decoys(table: Table, ids: int) -> BoolArray:
    is_decoy = np.zeros(len(table), dtype=bool)
    for position in (ids, table.find("Protein")):  # FragPipe marks the FASTA name only
        if position is not None:
            is_decoy |= [name.startswith(_DECOY_PREFIXES) for name in table.text(position)]
    for flag in _FLAGS:
        if (position := table.find(flag)) is not None:
            is_decoy |= table.cells[:, position] == "+"
    return is_decoy


def _pivot(blocks: Iterator[Table], run_column: str, value_column: str) -> Matrix:
    """A protein's quantity is repeated in the row of each of its precursors."""
    runs: dict[str, dict[int, float]] = {}
    analytes: dict[str, int] = {}
    titles: dict[str, str] = {}
    for block in blocks:
        names = block.text(_first(block, _ID_COLUMNS[1:]) or 0)
        if (genes := _first(block, _GENE_COLUMNS)) is not None:
            titles.update(zip(names, block.text(genes), strict=True))
        numbers = block.numbers([block.position(value_column)])[:, 0].tolist()
        for run, name, number in zip(block.text(run_column), names, numbers, strict=True):
            if name and number > 0:
                runs.setdefault(run_name(run), {})[analytes.setdefault(name, len(analytes))] = number
        limits.check_limit(len(analytes) * len(runs), limits.TABLE_CELLS, "cells", block.name)
    spend(VALUES, len(runs) * len(analytes), block.name)
    values = np.full((len(runs), len(analytes)), np.nan)
    for row, found in zip(values, runs.values(), strict=True):
        row[list(found)] = list(found.values())
    return Matrix(list(runs), list(analytes), [titles.get(name, "") for name in analytes], values)
