"""The columns and marks that files of abundances share."""

import re
from collections.abc import Iterable

import numpy as np

from aliquot_scorer.arrays import BoolArray
from aliquot_scorer.io.table import Table

GENES = ("Gene names", "Genes", "PG.Genes", "Gene", "Gene name", "Gene symbol", "Symbol", "Hugo_Symbol")
FLAGS = ["Reverse", "Potential contaminant", "Contaminant", "Only identified by site", "Decoy"]
FLAGS += ["EG.IsDecoy", "PG.IsDecoy", "PG.IsContaminant"]
# Excel writes TRUE in the user's language.
_RAISED = ["+", "true", "t", "1", "1.0", "yes", "x", "wahr", "vrai", "verdadero", "vero", "waar"]
_DECOY_NAME = re.compile(r"(?:sp\||tr\|)?(?:REV__|CON__|rev_|contam_|Cont_|cRAP[-_\d]|DECOY_|decoy_)")


def first_of(table: Table, columns: Iterable[str]) -> int | None:
    """The first that the table has, also as R respells it: with points or underscores for spaces."""
    spellings = (column.replace(" ", mark) for column in columns for mark in " ._")
    return next((position for name in spellings if (position := table.find(name)) is not None), None)


def holds_numbers(table: Table, position: int) -> bool:
    """Mostly so: one slip does not turn a run into a column of notes."""
    values = table.parsed(position)
    is_empty = np.isnan(values).all()
    return table.is_named(position) and bool(is_empty or np.isfinite(values).sum() > np.isinf(values).sum())


def is_flagged(table: Table) -> BoolArray:
    flagged = np.zeros(len(table), dtype=bool)
    for flag in FLAGS:
        if (position := first_of(table, [flag])) is not None:
            flagged |= is_among(table, position, _RAISED)
    return flagged


def is_decoy(table: Table, ids: int) -> BoolArray:
    decoy = is_flagged(table)
    for position in {ids, table.find("Protein")}:  # FragPipe marks the FASTA name only
        if position is not None:
            decoy |= matches(table, position, _DECOY_NAME)
    return decoy


def is_among(table: Table, position: int, words: Iterable[str]) -> BoolArray:
    return matches(table, position, re.compile(f"(?i)(?:{'|'.join(map(re.escape, words))})$"))


def matches(table: Table, position: int, pattern: re.Pattern[str]) -> BoolArray:
    cells = table.text(position)
    found = set(filter(pattern.match, set(cells)))
    return np.fromiter(map(found.__contains__, cells), bool, len(cells))
