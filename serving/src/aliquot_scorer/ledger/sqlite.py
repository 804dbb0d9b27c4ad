"""The ledger in one file, for the processes of one machine."""

import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from aliquot_scorer.ledger.database import TABLES, WAIT_SECONDS, LedgerError, check_format
from aliquot_scorer.ledger.records import Packed

_WORDS = {"sorted_text": "TEXT", "bytes": "BLOB", "counter": "INTEGER", "index_only": "WITHOUT ROWID"}
_INSERT = "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

log = logging.getLogger("aliquot")


class SQLite:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._waits: bool | None = None

    def append(self, entries: Sequence[Packed]) -> None:
        with self._connected() as connection:
            _insert(connection, entries)

    def append_at_once(self, entries: Sequence[Packed]) -> bool:
        if self._connection is None or self._is_gone():
            return False
        try:
            self._wait(self._connection, False)
            _insert(self._connection, entries)
        except sqlite3.Error:  # `append` waits for a lock, and names any other cause
            return False
        return True

    def open_line(self) -> None:
        return None

    def run(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._connected() as connection:
            return connection.execute(statement, values).fetchall()

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._connected() as connection:
            connection.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    def sync(self) -> None:
        self.run("PRAGMA wal_checkpoint(PASSIVE)")

    def purge(self) -> None:
        self.run("VACUUM")
        if self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise LedgerError(
                f"Another program reads {self.name}, so its log still holds the rows. Try again."
            )

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._connection and not self._connection.in_transaction and self._is_gone():
                log.warning("The ledger %s was moved or deleted. Answers now go to what is there.", self.name)
                self.close()
            if self._connection is None:
                self._open()
            assert self._connection
            self._wait(self._connection, True)
            yield self._connection
        except (sqlite3.Error, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise LedgerError(f"The ledger {self.name} cannot be used: {cause}.") from None

    def _is_gone(self) -> bool:
        """SQLite would go on writing to a deleted file, which nobody can read."""
        try:
            return os.stat(self.name).st_ino != self._inode  # noqa: PTH116 (quicker)
        except OSError:
            return True

    def _wait(self, connection: sqlite3.Connection, waits: bool) -> None:
        if waits != self._waits:
            connection.execute(f"PRAGMA busy_timeout = {1000 * WAIT_SECONDS * waits}")
            self._waits = waits

    def _open(self) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # SQLite does not wait for another process that is turning the log on.
        with FileLock(f"{self.path}.lock", WAIT_SECONDS):
            if not self.path.exists():  # closing it otherwise would drop this process's locks on it
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))  # the log takes this mode too
            self._inode = self.path.stat().st_ino
            connection = sqlite3.connect(
                self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare(connection)
            except BaseException:
                connection.close()
                raise
        self._connection, self._waits = connection, True

    def _prepare(self, connection: sqlite3.Connection) -> None:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if not tables:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(f"BEGIN; {';'.join(TABLES).format(**_WORDS)}; COMMIT")
        elif "ledger_format" not in tables:
            raise LedgerError(f"{self.name} is a database, but no ledger. Name another file.")
        check_format(connection.execute("SELECT format FROM ledger_format").fetchone()[0], self.name)
        # A commit reaches the operating system, which no killed process can undo. `sync` does the rest.
        connection.execute("PRAGMA synchronous = NORMAL")


def _insert(connection: sqlite3.Connection, entries: Sequence[Packed]) -> None:
    if len(entries) == 1 and not (entries[0].keys or entries[0].key_list):
        connection.execute(_INSERT, entries[0].row)
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.executemany(_INSERT, [each.row for each in entries])
        if names := [(key, each.row.entry) for each in entries for key in each.keys]:
            connection.executemany("INSERT INTO names VALUES (?, ?)", names)
        if lists := [(each.row.entry, each.key_list) for each in entries if each.key_list]:
            connection.executemany("INSERT INTO name_lists VALUES (?, ?)", lists)
