"""The ledger's tables, and what it asks of the database that holds them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from aliquot_scorer.errors import InputError
from aliquot_scorer.ledger.records import Packed

FORMAT = 1
WAIT_SECONDS = 10  # for a lock or a connection

# In braces is what the databases spell differently.
TABLES = (
    """CREATE TABLE entries (
        entry {sorted_text} PRIMARY KEY, time DOUBLE PRECISION NOT NULL, request TEXT NOT NULL,
        route TEXT NOT NULL, model TEXT NOT NULL, version TEXT NOT NULL, bundle TEXT NOT NULL,
        shadow INTEGER NOT NULL, answers TEXT NOT NULL, inputs {bytes})""",
    "CREATE TABLE names (key {sorted_text}, entry {sorted_text}, PRIMARY KEY (key, entry)) {index_only}",
    "CREATE TABLE name_lists (entry {sorted_text} PRIMARY KEY, keys TEXT NOT NULL)",
    """CREATE TABLE outcomes (
        number {counter} PRIMARY KEY, model TEXT NOT NULL, key {sorted_text} NOT NULL,
        outcome TEXT NOT NULL)""",
    "CREATE INDEX outcomes_by_key ON outcomes (key)",
    "CREATE TABLE ledger_format (format INTEGER NOT NULL, trials INTEGER NOT NULL)",
    f"INSERT INTO ledger_format VALUES ({FORMAT}, 0)",
)


class LedgerError(InputError):
    """The ledger cannot be read or written. The message holds no password and no sample."""


class CommitLine(Protocol):
    """A connection of an event loop's own, for a database whose reply has to be awaited."""

    is_open: bool

    def send(self, entries: Sequence[Packed], done: Callable[[bool], None]) -> None:
        """One commit at a time. `done` learns whether it surely took place; if not, `append` may follow."""

    def close(self) -> None: ...


class Database(Protocol):
    """It connects when it is first asked, and again after a failure. One thread uses it at a time."""

    name: str

    def append(self, entries: Sequence[Packed]) -> None:
        """All or none. They are committed when this returns."""

    def append_at_once(self, entries: Sequence[Packed]) -> bool:
        """The same if it takes no waiting, as an event loop needs; otherwise nothing, and False."""

    def open_line(self) -> CommitLine | None:
        """None if it needs none, or has none to give now."""

    def run(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """The rows that it gives. `?` stands for a value."""

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def transaction(self) -> AbstractContextManager[None]:
        """No two run at once."""

    def sync(self) -> None:
        """Make what is committed outlast a power cut."""

    def purge(self) -> None:
        """Drop what deleted rows have left in the database's files."""

    def close(self) -> None: ...


def check_format(found: int, name: str) -> None:
    if found > FORMAT:
        raise LedgerError(
            f"{name} is a ledger of format {found}, and this release knows formats up to {FORMAT}. "
            "Upgrade Aliquot."
        )
