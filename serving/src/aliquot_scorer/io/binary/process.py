"""The program that opens binary tables, apart from the one that asks for them.

A few bytes can make a library ask for any amount of memory, and abort its process if there is none. So they
run here, under limits. This file is run as a script. Neither it nor the `*_script` module that it is given
imports anything of the package, to start quickly.
"""

import marshal
import runpy
import signal
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, NoReturn

HEAD, CHOSEN, ROWS, END = "head", "chosen", "rows", "end"
UNREADABLE, SPREAD, TOO_LARGE, REFUSED = "unreadable", "spread", "too large", "refused"

Rows = Iterable[tuple[int, list[str]]]
_BLOCK_CHARACTERS = 2**16


def send(pipe: IO[bytes], message: Any) -> None:
    data = marshal.dumps(message)
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError if the other process has ended."""
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))


class _Refusal(Exception):
    pass


class Caller:
    """What a script may say to the process that asked, before it returns the rows."""

    def __init__(self, asked: IO[bytes], told: IO[bytes], most_cells: int) -> None:
        self._asked, self._told, self.most_cells = asked, told, most_cells

    def offer(self, about: Any, head: list[list[str]]) -> Any:
        """Show a table's first rows, and wait for the answer."""
        send(self._told, (HEAD, sum(map(_characters, head)), (about, head)))
        return receive(self._asked)

    def check_cells(self, cells: int) -> None:
        if cells > self.most_cells:
            raise _Refusal(SPREAD, None)

    def refuse(self, reason: str) -> NoReturn:
        """`reason` follows the file's name."""
        raise _Refusal(REFUSED, reason)


def _serve(read: Callable[[str, Caller], Rows], asked: IO[bytes], told: IO[bytes]) -> None:
    libraries = _address_space()
    while asked.peek(1):  # type: ignore[attr-defined]
        path, most_cells, memory, seconds = receive(asked)
        _limit(libraries + memory, seconds)
        ending, reason = END, None
        try:
            _send_rows(read(path, Caller(asked, told, most_cells)), told)
        except _Refusal as refusal:
            ending, reason = refusal.args
        except MemoryError:
            ending = TOO_LARGE
        except BaseException as error:  # Calamine's panics are no `Exception`
            ending = SPREAD if "Cell limit exceeded" in str(error) else UNREADABLE
        send(told, (ending, 0, reason))


def _address_space() -> int:
    if sys.platform != "linux":
        return 0
    import resource

    return int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()


def _limit(memory: int, seconds: float) -> None:
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the table
    signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
    if sys.platform == "linux":
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        soft = memory if hard == resource.RLIM_INFINITY else min(memory, hard)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def _send_rows(rows: Rows, told: IO[bytes]) -> None:
    send(told, (CHOSEN, 0, None))
    block, size = [], 0
    for row in rows:
        if any(row[1]):
            block.append(row)
        if (size := size + _characters(row[1])) > _BLOCK_CHARACTERS:
            send(told, (ROWS, size, block))
            block, size = [], 0
    send(told, (ROWS, size, block))


def _characters(cells: list[str]) -> int:
    return len(cells) + sum(map(len, cells))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when its input does
    sys.path[:], script = receive(sys.stdin.buffer)
    _serve(runpy.run_path(script)["read"], sys.stdin.buffer, sys.stdout.buffer)
