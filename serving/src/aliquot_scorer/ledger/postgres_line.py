"""Commits to PostgreSQL from an event loop. Handing each to a thread would cost more than scoring does."""

import asyncio
import os
import selectors
from collections.abc import Callable, Sequence
from typing import Any

import psycopg2
from psycopg2.extensions import POLL_OK, POLL_WRITE

from aliquot_scorer.ledger.database import WAIT_SECONDS
from aliquot_scorer.ledger.postgres_statements import LOCK_TIMEOUT, insertion
from aliquot_scorer.ledger.records import Packed


class PostgresLine:
    """A connection that never waits, once it is made. After a failure, it stays closed."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._connection = psycopg2.connect(**options, async_=True)
        try:
            self._wait()
            self._cursor = self._connection.cursor()
            self._cursor.execute(LOCK_TIMEOUT)
            self._wait()
            # libpq closes its own upon a failure, while the loop would still be watching it.
            self._socket = os.dup(self._connection.fileno())
        except BaseException:
            self._connection.close()
            raise
        self.is_open = True
        self._loop: asyncio.AbstractEventLoop | None = None
        self._done: Callable[[bool], None] | None = None
        self._is_writing = False

    def send(self, entries: Sequence[Packed], done: Callable[[bool], None]) -> None:
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._socket, self._advance)
        self._done = done
        self._advance(entries)

    def close(self) -> None:
        if not self.is_open:
            return
        if self._loop:
            self._loop.remove_reader(self._socket)
            self._loop.remove_writer(self._socket)
        os.close(self._socket)
        self._connection.close()
        self.is_open = False

    def _advance(self, entries: Sequence[Packed] = ()) -> None:
        try:
            if entries:
                self._cursor.execute(*insertion(entries))
            state = self._connection.poll()
        except Exception:  # `append` tries again, and names the cause
            self.close()
            self._finish(False)
            return
        if self._loop and self._is_writing != (state == POLL_WRITE):
            self._is_writing = not self._is_writing
            if self._is_writing:
                self._loop.add_writer(self._socket, self._advance)
            else:
                self._loop.remove_writer(self._socket)
        if state == POLL_OK:
            self._finish(True)

    def _finish(self, is_committed: bool) -> None:
        done, self._done = self._done, None
        if done:
            done(is_committed)

    def _wait(self) -> None:
        while (state := self._connection.poll()) != POLL_OK:
            with selectors.DefaultSelector() as selector:
                event = selectors.EVENT_WRITE if state == POLL_WRITE else selectors.EVENT_READ
                selector.register(self._connection, event)
                if not selector.select(WAIT_SECONDS):
                    raise TimeoutError
