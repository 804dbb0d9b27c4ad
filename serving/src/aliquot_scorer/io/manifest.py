"""Folders and manifests: the files that they stand for, in training and in scoring."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import Table, read_table, stream_table

FILE = "file"
PATIENTS = "spectra_per_patient"  # a manifest with this column has several patients in a row
_TABLES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".gz")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def lists_files(table: Table) -> bool:
    """An instrument's `File:` line has numbers below it."""
    position = table.find(FILE)
    return position is not None and np.isfinite(table.parsed(position)).mean() < 0.5


def read_manifest(path: Path, name: str, is_manifest: Callable[[Table], bool]) -> Table | None:
    """None for any other file."""
    if path.suffix.lower() not in _TABLES:
        return None
    try:
        if not is_manifest(next(stream_table(path, name, [FILE], keep_going=True))):
            return None
    except InputError:  # no table, which is for the reader of samples to judge
        return None
    return read_table(path, name, [FILE])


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
        for member in sorted(path.rglob("*"))
        if member.is_file()
        and member.resolve() != axis_path
        and member.name.lower() not in _SYSTEM_FILES
        and not any(part.startswith(".") for part in member.relative_to(path).parts)
    ]
    if not found:
        raise InputError(f"The folder {name} holds no files. Leave it out.")
    return found
