"""The row of a sample sheet that each file belongs to."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.manifest import TABLE_SUFFIXES
from aliquot_scorer.io.table import Table, stream_table


class Join(NamedTuple):
    column: str
    rows: list[int | None]  # of each file
    is_by_file: bool  # and not by a folder or a patient
    is_by_pattern: bool = False


def sheets_among(files: Sequence[Path], label: str | None) -> dict[Path, tuple[str, ...]]:
    """Each table's columns. With a `label`, only those that have it."""
    headers = {}
    for file in (file for file in files if file.suffix.lower() in TABLE_SUFFIXES):
        try:
            head = next(stream_table(file, file.name, [label] if label else []))
        except InputError:  # a note, say
            continue
        if len(head.header) > 1 and (not label or head.find(label) is not None):
            headers[file] = head.header
    return headers


def join(sheet: Table, files: Sequence[PurePosixPath], columns: Sequence[str], pattern: str | None) -> Join:
    """By the one of the `columns` that names most of the files: their paths, names, folders or patients."""
    depths = range(max(len(file.parts) for file in files) - 1)
    ways = [[_folder_names(file, depth) for file in files] for depth in depths]
    own = list(map(_own_names, files))
    joins = []
    for column in columns:
        rows_of = _rows_by_name(sheet, column)
        joins.append(Join(column, _rows(own, rows_of), is_by_file=True))
        joins += [Join(column, _rows(names, rows_of), is_by_file=False) for names in ways]
        if pattern:
            patients = [{_spelling(patient_in(file, pattern))} for file in files]
            joins.append(Join(column, _rows(patients, rows_of), is_by_file=False, is_by_pattern=True))
    joins = [each for each in joins if 2 * each.rows.count(None) <= len(files)]
    if not joins:
        raise InputError(
            f"{sheet.name} has no column that gives one row to each of the files, such as "
            f"{listing(files, 3)}. Give it a column of their names, or of their folders' names. "
            "If the patient is a part of a file's name, `data.patient_pattern` takes it out."
        )
    # Replicates called 1 and 2 are not the patients 1 and 2, so the rows count first.
    merits = [(len(set(each.rows) - {None}), -each.rows.count(None)) for each in joins]
    best = [each for each, merit in zip(joins, merits, strict=True) if merit == max(merits)]
    if any(each.rows != best[0].rows for each in best):
        raise InputError(
            f"{sheet.name}: {listing(dict.fromkeys(each.column for each in best))} can be matched to the "
            "files in more than one way. Choose a column with --id, or give their paths in a column 'file'."
        )
    return best[0]


def _rows_by_name(sheet: Table, column: str) -> dict[str, set[int]]:
    rows = defaultdict(set)
    for row, cell in enumerate(sheet.text(column)):
        if cell:
            rows[_spelling(cell)].add(row)
    return rows


def _rows(names: Sequence[set[str]], rows_of: dict[str, set[int]]) -> list[int | None]:
    found = [{row for name in each for row in rows_of.get(name, ())} for each in names]
    return [min(rows) if len(rows) == 1 else None for rows in found]


def _own_names(file: PurePosixPath) -> set[str]:
    tails = [PurePosixPath(*file.parts[start:]) for start in range(len(file.parts))]
    return {_spelling(str(name)) for tail in tails for name in (tail, tail.with_suffix(""))}


def _folder_names(file: PurePosixPath, depth: int) -> set[str]:
    folders = file.parent.parts
    return (
        {_spelling(folders[depth]), _spelling("/".join(folders[: depth + 1]))} if folders[depth:] else set()
    )


def patient_in(file: PurePosixPath, pattern: str) -> str:
    """From the file's name, else from its path. Empty if the pattern finds none."""
    match = re.search(pattern, file.name) or re.search(pattern, file.as_posix())
    return (match and match[1]) or ""


def _spelling(name: str) -> str:
    """A spreadsheet drops the zeros of `007`."""
    name = key(name.replace("\\", "/").removeprefix("./").rstrip("/"))
    return name.lstrip("0") or "0" if name.isdigit() else name
