"""Folders and manifests: the files that they stand for, in training and in scoring."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import Table, read_table, stream_table
from aliquot_scorer.kinds.spectra.readers import Spectra
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns

FILE = "file"
_TABLES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".gz")
_CHOICE = re.compile(r"(\d{1,9})(?: ?[-–:] ?(\d{1,9}))?")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def lists_files(table: Table) -> bool:
    """An instrument's `File:` line has numbers below it, and a wide table may say where its rows are from."""
    position = table.find(FILE)
    if position is None or len(axis_columns(table.header).positions) > len(table.header) / 2:
        return False
    return np.isfinite(table.parsed(position)).mean() < 0.5


def read_manifest(path: Path, name: str) -> Table | None:
    """None for any other file."""
    if path.suffix.lower() not in _TABLES:
        return None
    try:
        if not lists_files(next(stream_table(path, name, [FILE], keep_going=True))):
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


def chosen(parts: list[Spectra], text: str, where: str) -> Iterator[Spectra]:
    """The spectra that a manifest's column `spectra` picks from a file."""
    count = sum(map(len, parts))
    match = _CHOICE.fullmatch(text)
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 1 <= first <= last <= count:
        raise InputError(f"{where}: {text!r} is not a number, or a range such as 1-3, from 1 to {count}.")
    for part in parts:
        if taken := part.take(range(max(first - 1, 0), max(last, 0))):
            yield taken
        first, last = first - len(part), last - len(part)
