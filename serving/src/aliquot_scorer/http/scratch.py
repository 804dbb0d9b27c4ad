"""The folders in which uploads lie while they are read. A lock tells one in use from one left by a kill."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "aliquot-upload-"
_in_use: set[Path] = set()


@contextmanager
def upload_folder() -> Iterator[Path]:
    folder = Path(tempfile.gettempdir(), _PREFIX + secrets.token_hex(12))
    _in_use.add(folder)
    try:
        with FileLock(_lock_of(folder), mode=0o600):
            folder.mkdir(0o700)
            yield folder
    finally:
        _remove(folder)
        _in_use.discard(folder)


def remove_own() -> None:
    """At the end: the signal that stops the server does not wait for threads."""
    for folder in _in_use.copy():
        _remove(folder)


def remove_orphans() -> None:
    for folder in {path.with_suffix("") for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*")}:
        with suppress(OSError):  # another server reads it, or it is another user's
            with FileLock(_lock_of(folder), timeout=0, mode=0o600):
                pass
            _remove(folder)


def _lock_of(folder: Path) -> Path:
    return folder.with_suffix(".lock")


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        _lock_of(folder).unlink()
