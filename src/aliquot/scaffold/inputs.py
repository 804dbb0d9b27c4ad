"""Copy the files that a new study is given under its `data/`."""

import csv
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from aliquot.cohort.files import FILE_COLUMNS, listed_files
from aliquot.cohort.kind import Kind
from aliquot.runtime.store import file_digest
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.manifest import expanded, resolve
from aliquot_scorer.io.table import read_table


def copy_input(source: Path, folder: Path, is_manifest: bool, kind: Kind) -> Path:
    """Copy a file into `folder`, with the files that it lists if it may be a manifest. Returns the copy."""
    if not source.is_file():
        raise InputError(f"{source} is not a file. Check the path.")
    places = copy_listed(listed_files(source) if is_manifest else [], source.parent, folder, kind)
    if all(file == source.parent / place and not place.is_absolute() for file, place in places.items()):
        return _copy(source, folder / source.name)
    return _relisted(source, places, folder / f"{source.stem}.csv")


def copy_listed(files: Iterable[Path], source: Path, folder: Path, kind: Kind) -> dict[Path, Path]:
    """Copy files from in or around `source`. Returns where a manifest in `folder` finds each."""
    home = Path(os.path.abspath(source))  # noqa: PTH100 (a link's name is what the manifest knows)
    places = {file: _place(Path(os.path.abspath(file)), home, kind) for file in files}  # noqa: PTH100
    for file, place in places.items():
        if not place.is_absolute():
            _copy(file, folder / place)
    return places


def external_home(draft: Path, cohort: str) -> Path:
    """A folder each, as cohorts' files may share names."""
    return draft / "data" / "external" / re.sub(r"[^\w-]", lambda found: f"%{ord(found[0]):02x}", cohort)


def _place(file: Path, home: Path, kind: Kind) -> Path:
    """Where the copied manifest finds a file. Slides stay where they are."""
    if file.is_file() and kind.is_too_large_to_copy(file):
        return file
    if file.is_relative_to(home):
        return file.relative_to(home)
    return Path("elsewhere", file.relative_to(os.path.commonpath([file, home])))


def _copy(source: Path, copy: Path) -> Path:
    """Without permissions, as the originals may be read-only."""
    if source.is_dir():
        for child in source.iterdir():
            _copy(child, copy / child.name)
    elif copy.exists() and file_digest(copy) != file_digest(source):
        raise InputError(f"Two of the input files are both called {source.name!r}. Rename {source}.")
    else:
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    return copy


def _relisted(manifest: Path, places: dict[Path, Path], copy: Path) -> Path:
    table = expanded(read_table(manifest, str(manifest), ["file"]), manifest.parent)
    cells = table.cells.copy()
    for position in (found for column in FILE_COLUMNS if (found := table.find(column)) is not None):
        for row, cell in enumerate(table.text(position)):
            if place := places.get(resolve(manifest.parent, cell)):
                cells[row, position] = place.as_posix()
    return write_manifest(copy, [table.header, *cells], table.decimal)


def write_manifest(path: Path, rows: Iterable[Sequence[str]], decimal: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8-sig") as file:  # the mark tells Excel the encoding
        # The cells are data to read again, so they are not escaped for a spreadsheet.
        csv.writer(file, delimiter=";" if decimal == "," else ",").writerows(rows)
    return path
