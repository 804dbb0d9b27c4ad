"""One start-up for a whole run: each stage is a fork of a process that has its libraries imported.

DVC still starts `aliquot stage NAME`, which hands over to that process and ends as the stage ends. The
process lives only as long as `aliquot run`. Without it, as under plain `dvc repro`, a stage starts by itself.
"""

import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from pathlib import Path

from aliquot.runtime.forking import may_fork

_ADDRESS = "ALIQUOT_WARM_START"
_LONGEST_ADDRESS = 107  # bytes in a Unix socket's path

StageAction = Callable[[str], object]


@contextmanager
def warm_start(prepare: StageAction, run: StageAction) -> Iterator[None]:
    """While the block lasts, a stage that is handed over is `prepare`d in one process and `run` in a fork."""
    with tempfile.TemporaryDirectory() as scratch:  # which only this user can enter
        address = str(Path(scratch, "stages"))
        if not may_fork() or len(os.fsencode(address)) > _LONGEST_ADDRESS:
            yield
            return
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            host = multiprocessing.get_context("fork").Process(target=_host, args=(listener, prepare, run))
            host.start()
        os.environ[_ADDRESS] = address
        try:
            yield
        finally:
            del os.environ[_ADDRESS]
            host.kill()
            host.join()


def hand_over(stage: str) -> int | None:
    """The stage's exit status, or None if there is no process to hand it to."""
    if not (address := os.environ.pop(_ADDRESS, None)):
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(address):
            return None
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the stage gets its own, and may need time to tidy up
        connection.sendall(json.dumps([stage, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
        return int(connection.makefile().readline() or 1)


def _host(listener: socket.socket, prepare: StageAction, run: StageAction) -> None:
    answer_to_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)
    command = multiprocessing.parent_process()
    assert command is not None

    def in_fork(stage: str, folder: str, environment: dict[str, str]) -> None:
        listener.close()
        signal.signal(signal.SIGINT, answer_to_ctrl_c)
        os.chdir(folder)
        os.environ.update(environment)
        run(stage)

    while listener in wait([listener, command.sentinel]):
        with listener.accept()[0] as connection:
            request = json.loads(connection.makefile().readline())
            try:
                signal.signal(signal.SIGINT, answer_to_ctrl_c)
                with suppress(Exception):  # the stage meets the same fault, and knows what to say of it
                    prepare(request[0])
            except KeyboardInterrupt:
                sys.exit(1)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            fork = multiprocessing.get_context("fork").Process(target=in_fork, args=request)
            fork.start()
            if fork.sentinel not in wait([fork.sentinel, connection, command.sentinel]):
                fork.kill()  # nobody is left to record its result
            fork.join()
            status = fork.exitcode or 0
            with suppress(BrokenPipeError):
                connection.sendall(b"%d\n" % (status if status >= 0 else 128 - status))
