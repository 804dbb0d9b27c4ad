"""Work stored under the hash of all that it depends on, so that it is done once and is never stale."""

import fnmatch
import hashlib
import json
import os
import pickle
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import aliquot
import aliquot_scorer

PACKAGES = (Path(aliquot.__file__).parent, Path(aliquot_scorer.__file__).parent)
# What file managers, editors and Python leave beside people's files.
CLUTTER = (
    *("__pycache__", ".ipynb_checkpoints", ".DS_Store", "._*", "Thumbs.db", "desktop.ini"),
    *("~$*", ".~lock.*", ".*.swp"),
)
_IS_CLUTTER = re.compile("|".join(map(fnmatch.translate, CLUTTER))).match


def digest(*parts: Any) -> str:
    """SHA-256 of arrays, bytes and anything that JSON can hold."""
    hashed = hashlib.sha256()
    for part in parts:
        if hasattr(part, "dtype"):
            data = part.ravel().view("uint8")
            kind = f"{part.dtype}{part.shape}"
        else:
            data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
            kind = str(len(data))
        hashed.update(f"{kind}:".encode())
        hashed.update(data)
    return hashed.hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(folder: Path, with_clutter: bool = False) -> list[Path]:
    """In the same order on every system: paths themselves compare without case on Windows."""
    depth = len(folder.parts)
    files = (
        path for path in folder.rglob("*") if with_clutter or not any(map(_IS_CLUTTER, path.parts[depth:]))
    )
    return sorted(filter(Path.is_file, files), key=lambda file: file.parts)


def files_digest(files: Iterable[Path], root: Path) -> str:
    """A hash of the files' contents and of their names below `root`."""
    return digest([(file.relative_to(root).as_posix(), file_digest(file)) for file in files])


def source_files(package: Path) -> list[Path]:
    """A package's own files, the same in a checkout and in a wheel, which adds the study template."""
    return [file for file in files_in(package) if not file.is_relative_to(package / "template")]


class Store:
    """Values on disk by key. A value is there whole or not at all, whatever interrupts its writing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str, default: Any = None) -> Any:
        with suppress(OSError):
            os.utime(self.folder / key)  # what was used longest ago is pruned first
        try:
            return pickle.loads((self.folder / key).read_bytes())
        # A power cut can empty a file, and Windows denies one that is being replaced.
        except (FileNotFoundError, PermissionError, EOFError, pickle.UnpicklingError):
            return default

    def put(self, key: str, value: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(pickle.dumps(value, protocol=5))
            try:
                draft.replace(self.folder / key)
            except PermissionError:
                if not (self.folder / key).is_file():  # otherwise Windows keeps it for a reader
                    raise


def remembered_digest(path: Path, cache: Path) -> str:
    """`file_digest`, which reads a slide's gigabytes again only if it has been touched."""
    store, status = Store(cache / "hashes"), path.stat()
    key = digest(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if (content := store.get(key)) is None:
        store.put(key, content := file_digest(path))
    return content
