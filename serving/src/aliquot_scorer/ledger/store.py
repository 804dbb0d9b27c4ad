"""Writing to the ledger, and reading it."""

import os
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import msgspec

from aliquot_scorer import LEDGER_VARIABLE
from aliquot_scorer.io.cells import key
from aliquot_scorer.ledger.database import CommitLine, Database, LedgerError
from aliquot_scorer.ledger.records import Answer, LedgerEntry, Outcome, Packed, search_key

_PAGE = 500  # entries that are read at a time, and values in one statement
_OUTCOME = msgspec.json.Decoder(Outcome)


@dataclass(frozen=True)
class Location:
    """Where a ledger is, and what it keeps. Each process opens it for itself."""

    address: str  # a path, or a PostgreSQL URL
    keeps_inputs: bool = False

    @classmethod
    def from_environment(cls, keeps_inputs: bool = False) -> Self | None:
        address = os.environ.get(LEDGER_VARIABLE, "").strip()
        return cls(address, keeps_inputs) if address else None

    def open(self, create: bool = True) -> "Ledger":
        ledger = Ledger(self._database(create), self.keeps_inputs)
        ledger._run("SELECT format FROM ledger_format")
        return ledger

    def _database(self, create: bool) -> Database:
        scheme, is_url, _ = self.address.partition("://")
        if not is_url:
            from aliquot_scorer.ledger.sqlite import SQLite

            path = Path(self.address).expanduser().absolute()
            if path.is_dir():
                raise LedgerError(
                    f"The ledger {path} is a folder. Name a file, such as {path / 'ledger.db'}."
                )
            if not (create or path.exists()):
                raise LedgerError(f"There is no ledger at {path}. `predict` and `serve` begin one.")
            return SQLite(path)
        if scheme not in ("postgresql", "postgres"):
            raise LedgerError(f"{LEDGER_VARIABLE} must be a file's path, or begin with postgresql://.")
        if not find_spec("psycopg2"):
            raise LedgerError(
                "A ledger in PostgreSQL needs the extra 'postgres': pip install psycopg2-binary"
            )
        from aliquot_scorer.ledger.postgres import PostgreSQL

        return PostgreSQL(self.address)


class Ledger:
    """It may be used from several threads. Studies may share one, so reading takes the model's name."""

    def __init__(self, database: Database, keeps_inputs: bool = False) -> None:
        self.name, self.keeps_inputs = database.name, keeps_inputs
        self._database = database
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def try_writing(self) -> None:
        self._run("UPDATE ledger_format SET trials = trials + 1")

    def sync(self) -> None:
        with self._lock:
            self._database.sync()

    def append(self, entries: Sequence[Packed]) -> None:
        with self._lock:
            self._database.append(entries)

    def append_at_once(self, entries: Sequence[Packed]) -> bool:
        """False, with nothing written, if it would have to wait."""
        if not self._lock.acquire(blocking=False):
            return False
        try:
            return self._database.append_at_once(entries)
        finally:
            self._lock.release()

    def open_line(self) -> CommitLine | None:
        with self._lock:
            return self._database.open_line()

    def answers(self, model: str, bundle: str | None = None) -> Iterator[Answer]:
        """Every answer, or those of one bundle, in the order of their requests and in flat memory."""
        wanted = [model, bundle] if bundle else [model]
        statement = f"SELECT * FROM entries WHERE entry > ? AND model = ?{' AND bundle = ?' * bool(bundle)}"
        for row in self._pages(statement, *wanted):
            yield from LedgerEntry.unpacked(row).each()

    def find(self, model: str | None, names: Collection[str]) -> Iterator[Answer]:
        """The answers whose id, patient or unit is one of `names`, whatever its letter case and spacing."""
        keys = set(map(key, names))
        for entry in self._entries_with(model, names):
            yield from (each for each in entry.each() if not keys.isdisjoint(map(key, each.names())))

    def of_request(self, model: str | None, request: str) -> list[Answer]:
        """By the id that its answer carried, or by the caller's own."""
        start = search_key(request)
        rows = self._run(
            "SELECT * FROM entries WHERE entry >= ? AND entry < ? AND request = ? ORDER BY entry",
            [start, f"{start}/", start],
        )
        entries = [entry for entry in map(LedgerEntry.unpacked, rows) if model in (None, entry.origin.model)]
        entries += [
            each for each in self._entries_with(model, [request]) if each.answers.reference == request
        ]
        return [answer for entry in entries for answer in entry.each()]

    def outcomes(self, model: str, ids: Collection[str] | None = None) -> dict[str, list[Outcome]]:
        """Each id's outcomes, oldest first. The last one holds."""
        statement = "SELECT outcome FROM outcomes WHERE model = ?"
        if ids is None:
            rows: Iterable[Any] = self._run(f"{statement} ORDER BY number", [model])
        else:
            keys = set(map(search_key, ids))
            rows = self._among(f"{statement} AND key IN ({{}}) ORDER BY number", keys, model)
        histories: dict[str, list[Outcome]] = {}
        for (text,) in rows:
            outcome = _OUTCOME.decode(text)
            histories.setdefault(outcome.id, []).append(outcome)
        return histories if ids is None else {name: histories[name] for name in ids if name in histories}

    def outcomes_mark(self) -> int:
        """Quick to ask, and changed by each outcome that is added. 0 if there is none."""
        return self._run("SELECT MAX(number) FROM outcomes")[0][0] or 0

    def add_outcomes(self, model: str, outcomes: Sequence[Outcome]) -> list[Outcome | None]:
        """Each is of another id, and is kept if it says something new. Returns those that held before."""
        with self._lock, self._database.transaction():
            histories = self.outcomes(model, [outcome.id for outcome in outcomes])
            earlier = [histories[each.id][-1] if each.id in histories else None for each in outcomes]
            self._database.run_many(
                "INSERT INTO outcomes (model, key, outcome) VALUES (?, ?, ?)",
                [
                    (model, search_key(new.id), msgspec.json.encode(news).decode())
                    for new, old in zip(outcomes, earlier, strict=True)
                    if (news := _news(new, old))
                ],
            )
        self.sync()
        return earlier

    def erase(self, model: str, answers: Collection[Answer]) -> None:
        """Remove every answer and outcome under the ids of `answers`, which `find` gave, for good."""
        doomed = {(each.id, each.patient, each.unit) for each in answers}
        ids = {each.id for each in answers if each.id}
        with self._lock:
            with self._database.transaction():
                for entry in list(self._entries_with(model, {n for each in answers for n in each.names()})):
                    kept = [
                        row
                        for row, each in enumerate(entry.each())
                        if each.id not in ids and (each.id, each.patient, each.unit) not in doomed
                    ]
                    self._keep_only(entry, kept)
                statement = "SELECT number, outcome FROM outcomes WHERE model = ? AND key IN ({})"
                rows = self._among(statement, set(map(search_key, ids)), model)
                numbers = [(number,) for number, text in rows if _OUTCOME.decode(text).id in ids]
                self._database.run_many("DELETE FROM outcomes WHERE number = ?", numbers)
            self._database.purge()

    def _keep_only(self, entry: LedgerEntry, rows: list[int]) -> None:
        old, new = entry.packed(), entry.take(rows).packed()
        name, run_many = old.row.entry, self._database.run_many
        run_many("DELETE FROM names WHERE key = ? AND entry = ?", [(each, name) for each in old.keys])
        self._run("DELETE FROM name_lists WHERE entry = ?", [name])
        if not rows:
            self._run("DELETE FROM entries WHERE entry = ?", [name])
            return
        statement = "UPDATE entries SET answers = ?, inputs = ? WHERE entry = ?"
        self._run(statement, [new.row.answers, new.row.inputs, name])
        run_many("INSERT INTO names VALUES (?, ?)", [(each, name) for each in new.keys])
        if new.key_list:
            self._run("INSERT INTO name_lists VALUES (?, ?)", [name, new.key_list])

    def _entries_with(self, model: str | None, names: Collection[str]) -> Iterator[LedgerEntry]:
        keys = set(map(search_key, names))
        found = {entry for (entry,) in self._among("SELECT entry FROM names WHERE key IN ({})", keys)}
        lists = self._pages("SELECT entry, keys FROM name_lists WHERE entry > ?")
        found |= {entry for entry, listed in lists if not keys.isdisjoint(listed.split("\n"))}
        rows = self._among("SELECT * FROM entries WHERE entry IN ({}) ORDER BY entry", found)
        return (entry for entry in map(LedgerEntry.unpacked, rows) if model in (None, entry.origin.model))

    def _pages(self, statement: str, *values: str) -> Iterator[Any]:
        """Each is a query of its own, so that a long reading does not keep the database from tidying up."""
        last = ""
        while rows := self._run(f"{statement} ORDER BY entry LIMIT {_PAGE}", [last, *values]):
            yield from rows
            last = rows[-1][0]

    def _among(self, statement: str, values: Collection[str], *first: str) -> Iterator[Any]:
        ordered = sorted(values)
        for start in range(0, len(ordered), _PAGE):
            page = ordered[start : start + _PAGE]
            yield from self._run(statement.format(", ".join("?" * len(page))), [*first, *page])

    def _run(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._lock:
            return self._database.run(statement, values)


def _news(new: Outcome, old: Outcome | None) -> Outcome | None:
    """`new`, with what it leaves out taken from `old`; None if it only repeats that."""
    if old is None:
        return None if new.value is None else new
    new = msgspec.structs.replace(new, site=new.site or old.site, patient=new.patient or old.patient)
    return None if (new.value, new.site, new.patient) == (old.value, old.site, old.patient) else new
