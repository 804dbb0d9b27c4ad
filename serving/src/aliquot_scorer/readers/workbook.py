"""Excel workbooks, .xlsx and .xls."""

import atexit
import os
import subprocess
import sys
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.readers import limits
from aliquot_scorer.readers import workbook_process as protocol
from aliquot_scorer.readers.allowance import ALLOWANCE, LINES, TEXT, Ration, check_wanted, spend
from aliquot_scorer.readers.cells import key

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MEMORY = Ration("bytes", 3 * 2**29, 200, 2**33)
_UPLOAD_MEMORY = Ration("bytes", 2**28, 100, 2**30)
_UPLOAD_MILLISECONDS = Ration("ms of processor time", 1000, 0.003, 60_000)
_SMALL_BYTES = 2**20  # after a larger workbook its process is ended, to give the memory back


def is_workbook(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) in (_ZIP, _OLD_EXCEL)


def workbook_rows(path: Path, name: str, expect: Collection[str]) -> Iterator[tuple[int, list[str]]]:
    _check_archive(path, name)
    with _opened(path, name) as reader:
        _choose_sheet(reader, name, expect)
        for rows in reader.messages(protocol.ROWS):
            spend(LINES, len(rows), name)
            yield from rows


def _check_archive(path: Path, name: str) -> None:
    if not zipfile.is_zipfile(path):
        return
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_archive(archive, name)
            if "xl/workbook.xml" not in archive.namelist():
                raise _unreadable(name)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise _unreadable(name) from None


def _unreadable(name: str) -> InputError:
    return InputError(
        f"{name} is not an Excel workbook that can be read: it is damaged, has a password or is another "
        "kind of file. Save it again as .xlsx or CSV."
    )


class _Reader:
    """A process that runs `workbook_process`, for one workbook at a time."""

    def __init__(self) -> None:
        command = [sys.executable, "-I", "-S", protocol.__file__]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self.tell(list(map(str, sys.path)))

    def open(self, path: Path, name: str) -> None:
        size, is_upload = path.stat().st_size, ALLOWANCE.get() is not None
        memory = (_UPLOAD_MEMORY if is_upload else _MEMORY).of(size)
        seconds = _UPLOAD_MILLISECONDS.of(size) / 1000 if is_upload else 0
        self._name, self._characters = name, 0
        self._limit = f"{memory >> 20:,} MiB of memory" + (f" and {seconds:.1f} seconds" if seconds else "")
        self.tell((str(path.absolute()), limits.SHEET_CELLS, memory, seconds))

    def tell(self, message: object) -> None:
        with suppress(OSError):  # if it has ended, the next message shows so
            protocol.send(cast(IO[bytes], self.process.stdin), message)

    def messages(self, wanted: str) -> Iterator[Any]:
        """The contents of messages of one kind, up to the one that ends them."""
        while True:
            try:
                kind, characters, content = protocol.receive(cast(IO[bytes], self.process.stdout))
            except EOFError:
                check_wanted()
                raise self._refusal(protocol.TOO_LARGE) from None
            if kind in (protocol.CHOSEN, protocol.END):
                return
            if kind != wanted:
                raise self._refusal(kind)
            self._characters += characters
            limits.check_limit(self._characters, limits.ARCHIVE_BYTES, "characters in its cells", self._name)
            spend(TEXT, characters, self._name)
            yield content

    def _refusal(self, kind: str) -> InputError:
        if kind == protocol.UNREADABLE:
            return _unreadable(self._name)
        if kind == protocol.SPREAD:
            limit, causes = f"{limits.SHEET_CELLS:,} cells in a worksheet", ""
        else:
            limit, causes = f"{self._limit} to open it", " and long texts that many cells repeat"
        return InputError(
            f"{self._name} is too large: the limit is {limit}. "
            f"Delete stray cells far from the table{causes}, or save the sheet as CSV."
        )

    def close(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


_idle: list[_Reader] = []  # kept, because starting one takes longer than reading a small workbook
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


@contextmanager
def _opened(path: Path, name: str) -> Iterator[_Reader]:
    reader, allowance, is_reusable = _free_reader(), ALLOWANCE.get(), False
    try:
        if allowance:
            allowance.interrupt = reader.process.kill
        check_wanted()
        is_small = path.stat().st_size <= _SMALL_BYTES
        reader.open(path, name)
        yield reader
        is_reusable = is_small
    finally:
        if allowance:
            allowance.interrupt = None
        if is_reusable and not (allowance and allowance.is_abandoned):
            _idle.append(reader)
        else:
            reader.close()


def _free_reader() -> _Reader:
    with suppress(IndexError):
        while (reader := _idle.pop()).process.poll() is not None:
            reader.close()
        return reader
    return _Reader()


def _choose_sheet(reader: _Reader, name: str, expect: Collection[str]) -> None:
    """Accept the visible sheet whose header has the most expected names, and then the most columns."""
    wanted = set(map(key, expect))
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
