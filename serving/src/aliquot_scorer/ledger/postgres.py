"""The ledger in PostgreSQL, for servers on several machines."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg2
from psycopg2.extensions import parse_dsn
from psycopg2.extras import execute_batch

from aliquot_scorer.ledger.database import TABLES, WAIT_SECONDS, CommitLine, LedgerError, check_format
from aliquot_scorer.ledger.postgres_line import PostgresLine
from aliquot_scorer.ledger.postgres_statements import LOCK_TIMEOUT, insertion
from aliquot_scorer.ledger.records import Packed

_WORDS = {"sorted_text": 'TEXT COLLATE "C"', "bytes": "BYTEA", "counter": "BIGSERIAL", "index_only": ""}
_OPTIONS = {
    "connect_timeout": WAIT_SECONDS,
    "tcp_user_timeout": 1000 * WAIT_SECONDS,
    "keepalives_idle": WAIT_SECONDS,
    "client_encoding": "utf8",
}
_LOCK = int.from_bytes(b"aliquot")


class PostgreSQL:
    def __init__(self, url: str) -> None:
        try:
            self._options = _OPTIONS | parse_dsn(url)
        except psycopg2.Error:  # its message may quote the password
            self._options = {}
        if not self._options or "@" in f"{self._options.get('host')}{self._options.get('dbname')}":
            raise LedgerError(
                "The ledger's URL cannot be read. Write postgresql://USER@HOST:PORT/DATABASE, and put the "
                "password in PGPASSWORD."
            )
        self.name = f"postgresql://{self._options.get('host', '')}/{self._options.get('dbname', '')}"
        self._cursor: Any = None

    def append(self, entries: Sequence[Packed]) -> None:
        was_connected = self._cursor is not None
        try:
            self._insert(entries)
        except LedgerError:
            if self._cursor or not was_connected:
                raise
            self._insert(entries)  # the database may have restarted since the last answer

    def append_at_once(self, entries: Sequence[Packed]) -> bool:
        return False

    def open_line(self) -> CommitLine | None:
        if self._cursor is None or sys.platform == "win32":  # whose event loop watches no foreign socket
            return None
        reached = self._cursor.connection.info  # of several hosts, the one that answers
        try:
            return PostgresLine(self._options | {"host": reached.host, "port": reached.port})
        except (psycopg2.Error, OSError):
            return None

    def run(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._connected() as cursor:
            cursor.execute(statement.replace("?", "%s"), values)
            return cursor.fetchall() if cursor.description else []

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._connected() as cursor:
            execute_batch(cursor, statement.replace("?", "%s"), rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._connected() as cursor, _alone(cursor):
            yield

    def sync(self) -> None:
        """Each commit has done so."""

    def purge(self) -> None:
        self.run("VACUUM entries, names, name_lists, outcomes")

    def close(self) -> None:
        if self._cursor:
            self._cursor.connection.close()
        self._cursor = None

    def _insert(self, entries: Sequence[Packed]) -> None:
        with self._connected() as cursor:
            cursor.execute(*insertion(entries))

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            if self._cursor is None:
                self._open()
            yield self._cursor
        except psycopg2.Error as error:
            if self._cursor and self._cursor.connection.closed:
                self.close()
            cause = str(error).strip().partition("\n")[0]  # further lines may quote a row
            raise LedgerError(f"The ledger {self.name} cannot be used: {cause.rstrip('.')}.") from None

    def _open(self) -> None:
        connection = psycopg2.connect(**self._options)
        try:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(LOCK_TIMEOUT)
            with _alone(cursor):
                cursor.execute(
                    "SELECT FROM pg_tables WHERE tablename = 'ledger_format' "
                    "AND schemaname = ANY (current_schemas(false))"
                )
                if not cursor.rowcount:
                    cursor.execute(";".join(TABLES).format(**_WORDS))
            cursor.execute("SELECT format FROM ledger_format")
            check_format(cursor.fetchone()[0], self.name)
        except BaseException:
            connection.close()
            raise
        self._cursor = cursor


@contextmanager
def _alone(cursor: Any) -> Iterator[None]:
    with cursor.connection:  # a transaction, even with autocommit
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
        yield
