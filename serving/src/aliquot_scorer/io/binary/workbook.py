"""Excel workbooks, .xlsx and .xls."""

import zipfile
from pathlib import Path

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io import limits
from aliquot_scorer.io.binary import process as protocol
from aliquot_scorer.io.binary.child import Binary, Reader, Wanted
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.file_types import unread


def _check_archive(path: Path, name: str) -> None:
    if not zipfile.is_zipfile(path):
        return
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_archive(archive, name)
            if "xl/workbook.xml" not in archive.namelist():
                raise unread(path, name) or WORKBOOK.unreadable(name)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise WORKBOOK.unreadable(name) from None


def _choose_sheet(reader: Reader, name: str, asked: Wanted) -> None:
    """Accept the visible sheet whose header has the most expected names, and then the most columns."""
    wanted = set(map(key, asked.expect))
    best_fit = (0, 0)
    rivals: list[str] = []
    for title, rows in reader.messages(protocol.HEAD):
        head = [set(map(key, cells)) - {""} for cells in rows[:-1]]
        fit = max(((len(wanted & cells), len(cells)) for cells in head), default=(0, 0))
        reader.tell(fit > best_fit)
        if fit > best_fit:
            best_fit, rivals = fit, []
        if fit == best_fit:
            rivals.append(title)
    if best_fit == (0, 0):
        raise InputError(f"{name} has no worksheet with a table. Check that it is the right file.")
    if len(rivals) > 1:
        raise InputError(
            f"{name}: the worksheets {listing(rivals)} could each be the table. Hide or delete all but one."
        )


WORKBOOK = Binary(
    "an Excel workbook",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "workbook_script",
    "python_calamine",
    None,
    _choose_sheet,
    _check_archive,
    lambda size: limits.SHEET_CELLS,
    "in a worksheet",
    "Delete stray cells far from the table and long texts that many cells repeat, or save the sheet as CSV.",
)
