"""A shadow trial, from the server's side. Another process scores, so no fault of it can reach a caller.

It is sent the request as it came, since its version may prepare samples otherwise. It sends its entries
back: at its low priority, it could keep the ledger's lock from the champion for long.
"""

import asyncio
import logging
import multiprocessing
import socket
import struct
import zlib
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from importlib import import_module

import msgspec

from aliquot_scorer.http.query import Query
from aliquot_scorer.http.recorder import Recorder
from aliquot_scorer.http.sources import ModelSource
from aliquot_scorer.ledger.recording import Request
from aliquot_scorer.ledger.records import Packed
from aliquot_scorer.scorer import Scorer

MOST_BEHIND = 64 * 2**20  # bytes of requests that wait for it; further ones are dropped
PAUSE_SECONDS = 0.2  # in which its answers gather for one commit
GATHER_SECONDS = 0.05  # in which small requests gather, since waking it costs more than scoring one
RESTART_SECONDS = 10
LAST_SECONDS = 5  # that it is given to catch up when the server stops
LENGTH = struct.Struct("<Q")
_LARGE_BYTES = 2**14

log = logging.getLogger("aliquot")


class Job(msgspec.Struct, array_like=True, gc=False):
    request: Request
    champion: str  # its bundle's hash
    inputs: int  # its `inputs_mark`
    headers: dict[bytes, bytes]
    media_type: bytes
    query: Query
    body: bytes


class Reply(msgspec.Struct, gc=False):
    entry: Packed | None = None
    problem: str | None = None


_REPLY = msgspec.json.Decoder(Reply)


@lru_cache(1)
def inputs_mark(scorer: Scorer) -> int:
    return zlib.crc32(msgspec.json.encode(scorer.columns.names))


class Shadow:
    def __init__(self, source: ModelSource, recorder: Recorder, counts: Counter[str]) -> None:
        self._source, self._recorder, self._counts = source, recorder, counts
        self._writer: asyncio.StreamWriter | None = None
        self._task: asyncio.Task[None] | None = None
        self._unsent: list[bytes] = []  # each job's length, and the job
        self._is_stopping = False
        self._problems: set[str] = set()

    async def start(self) -> None:
        started = asyncio.Event()
        self._task = asyncio.create_task(self._keep_running(started))
        self._task.add_done_callback(lambda _: started.set())
        await started.wait()
        if self._task.done():
            self._task.result()  # a source that cannot be sent to a process

    async def stop(self) -> None:
        assert self._task
        self._is_stopping = True
        self._send()
        if self._writer:
            self._writer.write_eof()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._task, LAST_SECONDS if self._writer else 0)

    def offer(self, job: Job) -> None:
        """Never waits."""
        writer = None if self._is_stopping else self._writer
        if not writer or writer.is_closing() or writer.transport.get_write_buffer_size() > MOST_BEHIND:
            self._counts["dropped"] += 1
            return
        if not self._unsent:
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._send)
        message = msgspec.msgpack.encode(job)
        self._unsent += LENGTH.pack(len(message)), message
        if len(message) > _LARGE_BYTES:
            self._send()

    def _send(self) -> None:
        unsent, self._unsent = self._unsent, []
        if not unsent:
            return
        if self._writer and not self._writer.is_closing():
            self._writer.write(b"".join(unsent))
        else:
            self._counts["dropped"] += len(unsent) // 2

    async def _keep_running(self, started: asyncio.Event) -> None:
        while True:
            with suppress(OSError):
                await self._run(started)
            started.set()
            if self._is_stopping:
                return
            log.warning("The shadow's process has ended. It starts again in %d seconds.", RESTART_SECONDS)
            await asyncio.sleep(RESTART_SECONDS)

    async def _run(self, started: asyncio.Event) -> None:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours, limit=2**22)
        process = multiprocessing.get_context("spawn").Process(
            target=_score, args=(self._source, theirs), daemon=True
        )
        try:
            with theirs:
                process.start()
            self._writer, rest = writer, b""
            started.set()
            while received := await reader.read(2**22):
                *lines, rest = (rest + received).split(b"\n")
                await self._record(list(map(_REPLY.decode, lines)))
                await asyncio.sleep(PAUSE_SECONDS)
        finally:
            self._writer = None
            writer.transport.abort()
            if process.is_alive():
                process.kill()

    async def _record(self, replies: list[Reply]) -> None:
        for problem in filter(None, (reply.problem for reply in replies)):
            self._counts["failed"] += 1
            if problem not in self._problems:
                self._problems.add(problem)
                log.warning("The shadow has no answer to some requests: %s", problem)
        commits = [self._recorder.record(reply.entry) for reply in replies if reply.entry]
        for error in await asyncio.gather(*commits, return_exceptions=True):
            self._counts["dropped" if error else "recorded"] += 1


def _score(source: ModelSource, connection: socket.socket) -> None:
    """The new process's entry point. The server itself never loads that module."""
    import_module("aliquot_scorer.http.shadow_process").score_jobs(source, connection)
