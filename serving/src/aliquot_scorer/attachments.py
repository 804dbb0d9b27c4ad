"""Files that a preparation needs and that are too large for its JSON, such as an encoder's weights.

A preparation states only their names and hashes, so it is the same wherever it is stored. Whoever reads it
from a folder offers that folder, and the files are taken from any in which they have those hashes.
"""

import hashlib
import shutil
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from aliquot_scorer.errors import InputError, listing

Attachments = Mapping[str, str]  # file: SHA-256

_offered: dict[Path, None] = {}


def offer(folder: Path, wanted: Attachments) -> None:
    if wanted:
        _offered.pop(folder := folder.absolute(), None)
        _offered[folder] = None


def lacking(folder: Path, wanted: Attachments) -> list[str]:
    """Those that are absent from the folder, or have another content there."""
    return [name for name, sha256 in wanted.items() if _sha256(folder / name) != sha256]


def folder_of(wanted: Attachments) -> Path:
    for folder in reversed(list(_offered)):
        if not lacking(folder, wanted):
            return folder
    raise InputError(
        f"This model needs {listing(wanted)}, which is missing from its folder or has changed. "
        "Copy the whole folder again."
    )


def copy_into(folder: Path, wanted: Attachments) -> None:
    for name in lacking(folder, wanted):
        source = folder_of({name: wanted[name]}) / name
        # A new file, since a running scorer may have mapped the old one.
        (folder / name).unlink(missing_ok=True)
        shutil.copyfile(source, folder / name)


def _sha256(file: Path) -> str | None:
    try:
        state = file.stat()
        return _hashed(file, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    except OSError:
        return None


@lru_cache(maxsize=32)
def _hashed(file: Path, *state: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
