"""How large a file may be. Each limit lies far above real use and is checked before memory is spent."""

import os
import zipfile
from pathlib import Path

from aliquot_scorer.errors import InputError

FILE_BYTES = 2 * 2**30  # of any file, and of gzipped text once unpacked
ARCHIVE_BYTES = 2**30  # of a workbook or zip archive once unpacked
ARCHIVE_MEMBERS = 100_000
LINE_CHARACTERS = 16 * 2**20
BLANK_LINES = 1_100_000  # a spreadsheet may save all its 1,048,576 rows
COLUMNS = 500_000
TABLE_CELLS = 100_000_000  # of a table that is held whole; scoring streams, and has no such limit
SHEET_CELLS = 20_000_000  # of the rectangle that a worksheet's cells span


def check_limit(amount: int, limit: int, unit: str, name: str, remedy: str = "Split it.") -> None:
    if amount > limit:
        raise InputError(f"{name} is too large: the limit is {limit:,} {unit}. {remedy}")


def check_file(path: Path, name: str) -> None:
    """Refuse what is absent, closed to this user, empty or too large."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{name} {problem}. Check the path.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{name} may not be read. Check its permissions.")
    if not (size := path.stat().st_size):
        raise InputError(f"{name} is empty. Save or copy it again.")
    check_limit(size, FILE_BYTES, "bytes", name)


def check_archive(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse an archive that would unpack to too much."""
    members = archive.infolist()
    check_limit(len(members), ARCHIVE_MEMBERS, "files in an archive", name)
    check_limit(sum(member.file_size for member in members), ARCHIVE_BYTES, "bytes once unpacked", name)
