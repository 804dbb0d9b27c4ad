"""The program that opens workbooks, apart from the one that asks for them.

A few bytes can make Calamine ask for any amount of memory, and it aborts its process if there is none. So it
runs here, under limits. This file is run as a script, and imports nothing of the package, to start quickly.
"""

import marshal
import re
import signal
import sys
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

HEAD, CHOSEN, ROWS, END = "head", "chosen", "rows", "end"
UNREADABLE, SPREAD, TOO_LARGE = "unreadable", "spread", "too large"

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]{0,200}?\br=["']([A-Za-z]+)(\d{1,18})[^<>]*(?<!/)>""")
_HEAD_ROWS = 30
_BLOCK_CHARACTERS = 2**16


def send(pipe: IO[bytes], message: Any) -> None:
    data = marshal.dumps(message)
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError if the other process has ended."""
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))


def _serve(asked: IO[bytes], told: IO[bytes]) -> None:
    while asked.peek(1):  # type: ignore[attr-defined]
        path, most_cells, memory, seconds = receive(asked)
        _limit(memory, seconds)
        try:
            ending = _read(path, most_cells, asked, told)
        except MemoryError:
            ending = TOO_LARGE
        except BaseException as error:  # Calamine's panics are no `Exception`
            ending = SPREAD if "Cell limit exceeded" in str(error) else UNREADABLE
        send(told, (ending, 0, None))


def _limit(memory: int, seconds: float) -> None:
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the workbook
    signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
    if sys.platform == "linux":
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        soft = memory if hard == resource.RLIM_INFINITY else min(memory, hard)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def _read(path: str, most_cells: int, asked: IO[bytes], told: IO[bytes]) -> str:
    """Offer each visible sheet's first rows, and then send the last sheet that was accepted."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipfile.is_zipfile(path) and _widest_span(path) > most_cells:
        return SPREAD
    chosen = None
    with Path(path).open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                head = [cells for _, cells in islice(_rows(sheet), _HEAD_ROWS)]
                send(told, (HEAD, sum(map(_characters, head)), (about.name, head)))
                if receive(asked):
                    chosen = sheet
    send(told, (CHOSEN, 0, None))
    block, size = [], 0
    for row in _rows(chosen):
        block.append(row)
        if (size := size + _characters(row[1])) > _BLOCK_CHARACTERS:
            send(told, (ROWS, size, block))
            block, size = [], 0
    send(told, (ROWS, size, block))
    return END


def _widest_span(path: str) -> int:
    """Calamine holds the whole rectangle that a sheet's cells span. This names the usual excess."""
    with zipfile.ZipFile(path) as archive:
        return max(_span(archive.open(member)) for member in archive.infolist())


def _span(stream: IO[bytes]) -> int:
    rows, columns, rest = 0, 0, b""
    while block := stream.read(2**20):
        if cells := _FILLED_CELL.findall(rest + block):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, letters))
        rest = block[-1000:]
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    if sheet is None or not sheet.height:
        return
    for number, values in enumerate(sheet.iter_rows(preserve_errors=True), start=1):
        if values[0] == "" and values.count("") == len(values):
            continue
        cells = [repr(value).removesuffix(".0") if type(value) is float else _text(value) for value in values]
        if any(cells):
            yield number, cells


def _text(value: object) -> str:
    """A cell as a CSV file would hold it; `#DIV/0!` too, so that it does not pass for a gap."""
    if type(value) is str:
        return value.strip()
    return str(value).upper() if isinstance(value, bool) else str(getattr(value, "value", value)).strip()


def _characters(cells: list[str]) -> int:
    return len(cells) + sum(map(len, cells))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when its input does
    sys.path[:] = receive(sys.stdin.buffer)
    _serve(sys.stdin.buffer, sys.stdout.buffer)
