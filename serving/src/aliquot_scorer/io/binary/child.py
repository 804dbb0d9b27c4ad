"""Starts the process that reads a binary table, and keeps it within the limits."""

import atexit
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from aliquot_scorer.errors import InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.allowance import ALLOWANCE, LINES, TEXT, Ration, check_wanted, spend
from aliquot_scorer.io.binary import process as protocol

_MEMORY = Ration("bytes", 3 * 2**29, 200, 2**33)
_UPLOAD_MEMORY = Ration("bytes", 2**28, 100, 2**30)
_UPLOAD_MILLISECONDS = Ration("ms of processor time", 1000, 0.003, 60_000)
_CELLS = Ration("cells", 10_000_000, 200, limits.TABLE_CELLS)
_SMALL_BYTES = 2**20  # after a larger file its process is ended, to give the memory back
# Thread pools and Arrow's own allocator reserve more address space than the limit allows.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1"}


class Wanted(NamedTuple):
    expect: Collection[str]  # column names, which choose among worksheets
    needed: Callable[[list[str]], list[str]]  # from a header to the columns that must be read


@dataclass(frozen=True)
class Binary:
    title: str
    signature: bytes  # a pattern for the file's first bytes
    script: str
    library: str
    extra: str | None  # of the scorer's package, with that library
    choose: Callable[["Reader", str, Wanted], None]  # answers the script's offers
    check: Callable[[Path, str], None] = lambda path, name: None
    most_cells: Callable[[int], int] = _CELLS.of
    extent: str = "in a file of its size"
    to_shrink: str = "Split it, or leave out some columns."

    def unreadable(self, name: str) -> InputError:
        return InputError(
            f"{name} is not {self.title} that can be read: it is damaged, incomplete or has a password. "
            "Copy it again, or save the table as CSV."
        )


class Reader:
    """A process that runs `process` with one script, for one file at a time."""

    def __init__(self, script: str) -> None:
        command = [sys.executable, "-I", "-S", protocol.__file__]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | _FRUGAL
        )
        self.tell((list(map(str, sys.path)), str(Path(protocol.__file__).with_name(f"{script}.py"))))

    def open(self, path: Path, name: str, kind: Binary) -> None:
        size, is_upload = path.stat().st_size, ALLOWANCE.get() is not None
        memory = (_UPLOAD_MEMORY if is_upload else _MEMORY).of(size)
        seconds = _UPLOAD_MILLISECONDS.of(size) / 1000 if is_upload else 0
        self._name, self._kind, self._characters = name, kind, 0
        self._most_cells = kind.most_cells(size)
        self._limit = f"{memory >> 20:,} MiB of memory" + (f" and {seconds:.1f} seconds" if seconds else "")
        self.tell((str(path.absolute()), self._most_cells, memory, seconds))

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
                raise self._refusal(kind, content)
            self._characters += characters
            limits.check_limit(self._characters, limits.ARCHIVE_BYTES, "characters in its cells", self._name)
            spend(TEXT, characters, self._name)
            yield content

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for rows in self.messages(protocol.ROWS):
            spend(LINES, len(rows), self._name)
            yield from rows

    def _refusal(self, ending: str, reason: str = "") -> InputError:
        if ending == protocol.REFUSED:
            return InputError(self._name + reason)
        if ending == protocol.UNREADABLE:
            return self._kind.unreadable(self._name)
        cells = f"{self._most_cells:,} cells {self._kind.extent}"
        limit = cells if ending == protocol.SPREAD else f"{self._limit} to open it"
        return InputError(f"{self._name} is too large: the limit is {limit}. {self._kind.to_shrink}")

    def close(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


# Kept, by script, because starting one takes longer than reading a small file.
_idle: dict[str, list[Reader]] = defaultdict(list)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def _close_idle() -> None:
    for readers in list(_idle.values()):
        while readers:
            readers.pop().close()


@contextmanager
def opened(path: Path, name: str, kind: Binary) -> Iterator[Reader]:
    if kind.extra and not find_spec(kind.library):
        raise InputError(
            f"{name} is {kind.title}, which needs the scorer's extra {kind.extra!r}: "
            f'pip install "./serving[{kind.extra}]". Or save the table as CSV.'
        )
    reader, allowance, is_reusable = _free_reader(kind.script), ALLOWANCE.get(), False
    try:
        if allowance:
            allowance.interrupt = reader.process.kill
        check_wanted()
        is_small = path.stat().st_size <= _SMALL_BYTES
        reader.open(path, name, kind)
        yield reader
        is_reusable = is_small
    finally:
        if allowance:
            allowance.interrupt = None
        if is_reusable and not (allowance and allowance.is_abandoned):
            _idle[kind.script].append(reader)
        else:
            reader.close()


def _free_reader(script: str) -> Reader:
    with suppress(IndexError):
        while (reader := _idle[script].pop()).process.poll() is not None:
            reader.close()
        return reader
    return Reader(script)
