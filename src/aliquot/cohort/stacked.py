"""Several files with the same columns as one table, whose rows still know their file and line."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aliquot.cohort import roles
from aliquot.cohort.files import FILE_COLUMNS, is_manifest
from aliquot.study.data import Data
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import is_gap
from aliquot_scorer.io.manifest import resolve
from aliquot_scorer.io.table import Table
from aliquot_scorer.names import in_file


@dataclass(frozen=True, kw_only=True)
class StackedTable(Table):
    """It goes by the first file's name, and each later file's rows are numbered on from the last."""

    files: tuple[str, ...]
    starts: tuple[int, ...]  # each file's first row

    def row_names(self) -> list[str]:
        names = zip(super().row_names(), map(self._file_of, range(len(self))), strict=True)
        return [name if file == self.name else in_file(name, file) for name, file in names]

    def where(self, row: int, position: int | None = None) -> str:
        return self._file_of(row) + super().where(row, position).removeprefix(self.name)

    def _file_of(self, row: int) -> str:
        return self.files[np.searchsorted(self.starts, self.rows[row], side="right") - 1]


def stacked(tables: Sequence[Table], data: Data, root: Path) -> StackedTable:
    first, starts = tables[0], np.cumsum([0, *(table.rows.max() + 1 for table in tables[:-1])])
    return StackedTable(
        first.name,
        first.header,
        np.concatenate([first.cells, *(_as_in(first, table, data, root) for table in tables[1:])]),
        np.concatenate([table.rows + start for table, start in zip(tables, starts, strict=True)]),
        np.concatenate([table.lines for table in tables]),
        first.decimal,
        files=tuple(table.name for table in tables),
        starts=tuple(starts.tolist()),
    )


def _as_in(first: Table, table: Table, data: Data, root: Path) -> NDArray[Any]:
    """Its cells in the first file's order of columns, with that file's decimal mark and from its folder."""
    positions = [table.find(column) for column in first.header]
    lacking = [column for column, found in zip(first.header, positions, strict=True) if found is None]
    further = [column for position, column in enumerate(table.header) if position not in set(positions)]
    for columns, holder, other in ((lacking, first, table), (further, table, first)):
        needed = [
            each for each in columns if not roles.matches(each, data.exclude) and any(holder.text(each))
        ]
        if needed:
            raise InputError(
                f"{other.name} lacks {listing(needed)}, which {holder.name} has. Files under `data.added` "
                "need the same columns: rename them, or list them under `data.exclude`."
            )
    cells = np.full((len(table), len(positions)), "", dtype=first.cells.dtype)
    names = {first.find(column) for column in (data.id, data.patient, data.site, data.label) if column}
    lists_files, homes = is_manifest(first), [(root / each.name).parent for each in (first, table)]
    for column, position in enumerate(positions):
        if position is None:
            continue
        cells[:, column] = table.cells[:, position]
        if lists_files and column in map(first.find, FILE_COLUMNS):
            cells[:, column] = [_from_folder(cell, *homes) for cell in table.text(position)]
        elif table.decimal != first.decimal and column not in names:
            cells[:, column] = _with_mark(table, position, first.decimal)
    return cells


def _from_folder(cell: str, home: Path, own: Path) -> str:
    if is_gap(cell) or home == own or Path(cell).is_absolute():
        return cell
    return Path(os.path.relpath(resolve(own, cell), home)).as_posix()


def _with_mark(table: Table, position: int, decimal: str) -> list[str]:
    """Numbers as their own file means them. A limit such as `<0,5` is one too."""
    mark, cells = decimal or ".", []
    for cell, number in zip(table.text(position), table.parsed(position).tolist(), strict=True):
        if "." in cell or "," in cell:
            if np.isfinite(number):
                cell = np.format_float_positional(number, trim="-").replace(".", mark)
            elif cell[0] in "<>≤≥" and table.decimal:
                cell = cell.replace(table.decimal, mark)
        cells.append(cell)
    return cells
