"""Folders and manifests: the files that they stand for, in training and in scoring."""

import glob
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.folders import files_below, is_clutter
from aliquot_scorer.io.table import Table, read_table, stream_table

FILE = "file"
PATIENTS = "spectra_per_patient"  # a manifest with this column has several patients in a row
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".gz")
_WILD = re.compile(r"[*?\[]")


def lists_files(table: Table) -> bool:
    """An instrument's `File:` line has numbers below it."""
    position = table.find(FILE)
    return position is not None and np.isfinite(table.parsed(position)).mean() < 0.5


def read_manifest(path: Path, name: str, is_manifest: Callable[[Table], bool]) -> Table | None:
    """None for any other file."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return None
    try:
        if not is_manifest(next(stream_table(path, name, [FILE], keep_going=True))):
            return None
    except InputError:  # no table, which is for the reader of samples to judge
        return None
    return expanded(read_table(path, name, [FILE]), path.parent)


def expanded(sheet: Table, folder: Path) -> Table:
    """With a row for each file that a glob matches. Those rows share a line."""
    if (position := sheet.find(FILE)) is None:
        return sheet
    at_axis = sheet.find("axis")
    files = sheet.text(position)
    axes = [""] * len(sheet) if at_axis is None else sheet.text(at_axis)
    if not _WILD.search("".join(files + axes)):
        return sheet
    rows, cells = [], []
    for row, (file, axis) in enumerate(zip(files, axes, strict=True)):
        its_axes = _matches(folder, axis)
        taken = set(its_axes)
        for name in [name for name in _matches(folder, file) if name not in taken] or [file]:
            rows.append(row)
            cells.append((name, _nearest(its_axes, name, sheet.where(row, at_axis))))
    table = sheet.take(np.array(rows))
    table.cells[:, position] = [name for name, _ in cells]
    if at_axis is not None:
        table.cells[:, at_axis] = [axis for _, axis in cells]
    faults = {new: sheet.faults[old] for new, old in enumerate(rows) if old in sheet.faults}
    return replace(table, rows=np.arange(len(rows)), faults=faults)


def _matches(folder: Path, cell: str) -> list[str]:
    """The cell itself, if it is a file's own name or matches none."""
    if not _WILD.search(cell) or os.path.lexists(resolve(folder, cell)):
        return [cell]
    pattern = cell.replace("\\", "/")
    found = sorted(map(Path, glob.glob(pattern, root_dir=folder, recursive=True)))  # noqa: PTH207 (or absolute)
    written = Path(pattern).parts
    kept = [path for path in found if not any(is_clutter(part) for part in path.parts if part not in written)]
    # `P1/*` stands for a folder's files, and `P*` for folders, if it matches no file.
    files = [path for path in kept if (folder / path).is_file()]
    return [path.as_posix() for path in files or kept] or [cell]


def _nearest(axes: list[str], file: str, where: str) -> str:
    """The only axis, or the one in the file's folder."""
    if len(axes) == 1:
        return axes[0]
    home = Path(file.replace("\\", "/"))
    beside = [axis for axis in axes if Path(axis).parent in (home.parent, home)]
    if len(beside) != 1:
        raise InputError(
            f"{where}: the glob matches {listing(beside) or 'no axis'} beside {file!r}. It must match one."
        )
    return beside[0]


def resolve(folder: Path, cell: str) -> Path:
    """A manifest made on Windows has backslashes."""
    return folder / cell.replace("\\", "/")


def existing(sheet: Table, folder: Path, row: int, position: int) -> Path:
    cell = sheet.cells[row, position]
    if not cell or not (path := resolve(folder, cell)).exists():
        raise InputError(
            f"{sheet.where(row, position)}: there is no file {cell!r}. Write its path from the manifest's "
            "folder."
        )
    return path


def members(path: Path, name: str, axis_path: Path | None = None) -> list[tuple[Path, str]]:
    """The file, or every file in and below the folder."""
    if not path.is_dir():
        return [(path, name)]
    axis_path = axis_path and axis_path.resolve()
    found = [
        (member, f"{name.rstrip('/')}/{member.relative_to(path).as_posix()}")
        for member in files_below(path)
        if member.resolve() != axis_path
    ]
    if not found:
        raise InputError(f"The folder {name} holds no files. Leave it out.")
    return found
