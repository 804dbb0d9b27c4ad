"""One start-up for a whole run: one process runs stage after stage, and imports each library once.

DVC still starts `aliquot stage NAME`, which hands over to that process and ends as the stage ends. The
process lives only as long as `aliquot run`. Without it, as under plain `dvc repro`, a stage starts by itself.
"""

import gc
import json
import mmap
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aliquot.runtime.forking import may_fork
from aliquot.runtime.hand_over import ADDRESS

_LONGEST_ADDRESS = 107  # bytes in a Unix socket's path
_LITTLE_MEMORY = 600_000_000  # bytes, of which the libraries take most


@contextmanager
def warm_start(run: Callable[[str], object]) -> Iterator[None]:
    """While the block lasts, every stage that is handed over is `run` in one other process."""
    with tempfile.TemporaryDirectory() as scratch:  # which only this user can enter
        address = str(Path(scratch, "stages"))
        if not may_fork() or len(os.fsencode(address)) > _LONGEST_ADDRESS:
            yield
            return
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            host = multiprocessing.get_context("fork").Process(target=_host, args=(listener, run))
            host.start()
        os.environ[ADDRESS] = address
        try:
            yield
        finally:
            del os.environ[ADDRESS]
            host.kill()
            host.join()


def _host(listener: socket.socket, run: Callable[[str], object]) -> None:
    answer_to_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)
    command = multiprocessing.parent_process()
    assert command is not None
    _end_when_closed(command.sentinel, True)
    while True:
        with listener.accept()[0] as connection:
            stage, folder, environment = json.loads(connection.makefile().readline())
            _put_garbage_aside()
            os.chdir(folder)
            os.environ.update(environment)
            _end_when_closed(connection.fileno(), True)  # nobody would be left to record the result
            signal.signal(signal.SIGINT, answer_to_ctrl_c)
            status = _status_of(run, stage)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            _end_when_closed(connection.fileno(), False)
            if not (goes_on := not status and may_fork()):  # later stages are spared what this one left
                listener.close()
            connection.sendall(b"%d\n" % status)
        if not goes_on:
            return


def _put_garbage_aside() -> None:
    """Or every later stage and worker would search the libraries for it. It is freed if it may be large."""
    pages = Path("/proc/self/statm")  # its second number is of those in memory
    if not pages.exists() or int(pages.read_bytes().split()[1]) * mmap.PAGESIZE > _LITTLE_MEMORY:
        gc.collect()
    gc.freeze()


def _status_of(run: Callable[[str], object], stage: str) -> int:
    try:
        run(stage)
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _end_when_closed(descriptor: int, is_on: bool) -> None:
    """By the kernel's SIGIO, which ends compiled code too. A thread that watched would rule out forking."""
    if sys.platform == "linux":
        import fcntl

        flags = fcntl.fcntl(descriptor, fcntl.F_GETFL) & ~os.O_ASYNC
        fcntl.fcntl(descriptor, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_ASYNC * is_on)
