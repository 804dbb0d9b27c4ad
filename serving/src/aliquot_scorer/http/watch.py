"""Keeps the served version's alarm current for `/metrics`, with no work on the way of any request."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from time import monotonic

import msgspec
from filelock import FileLock

from aliquot_scorer.errors import InputError
from aliquot_scorer.ledger.alarm import Alarm, chart
from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.ledger.counting import Counting, Screen
from aliquot_scorer.ledger.store import Ledger, Location
from aliquot_scorer.scorer import Scorer

POLL_SECONDS = 1.0
_RETRY_SECONDS = 10
_REST = 4  # times the CPU that a reading took, however often outcomes arrive
_STALE_SECONDS = 3600  # an id that has its outcome may be scored afterwards, or be erased

Screens = Callable[[Scorer], Screen]  # it is pickled for each worker
_Question = tuple[str, int]  # the bundle, and the ledger's mark of its outcomes

log = logging.getLogger("aliquot")


class _Reading(msgspec.Struct):
    question: _Question
    alarm: Alarm


def no_screen(scorer: Scorer) -> Screen:
    return Screen()


class AlarmWatch:
    """A thread notices new outcomes, and a process of its own reads them: a thread would hold the GIL."""

    def __init__(
        self, location: Location, screens: Screens, served: Callable[[], Scorer], shared: Path | None
    ) -> None:
        self._location, self._screens, self._served = location, screens, served
        self._file = shared / "alarm" if shared else None
        self._reading: _Reading | None = None
        self._counting: Counting | None = None
        self._problem: str | None = None
        self._stale_at = self._rest = 0.0
        self._stopped = threading.Event()

    @property
    def alarm(self) -> Alarm | None:
        """None until the served version's outcomes have been read, and while they cannot be."""
        reading = self._reading
        is_current = reading and not self._problem and reading.question[0] == self._served().bundle.digest
        return reading.alarm if reading and is_current else None

    def start(self) -> None:
        threading.Thread(target=self._follow, name="watch", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _follow(self) -> None:
        while not self._stopped.is_set():
            try:
                with self._location.open(create=False) as ledger:
                    while not self._stopped.is_set():
                        self._check(ledger)
                        self._stopped.wait(POLL_SECONDS + self._rest)
            except Exception as error:
                problem = _cause(error)
                if problem != self._problem and not self._stopped.is_set():
                    log.warning("The alarm is not known: %s", problem)
                self._problem = problem
                self._stopped.wait(_RETRY_SECONDS)

    def _check(self, ledger: Ledger) -> None:
        scorer, last = self._served(), self._reading
        question = scorer.bundle.digest, ledger.outcomes_mark()
        is_stale, self._rest = bool(last) and monotonic() > self._stale_at, 0.0
        if is_stale or not last or last.question != question:
            self._reading = self._once_for_all(scorer, question, is_stale)
            self._stale_at = monotonic() + _STALE_SECONDS
            was_raised = last and last.question[0] == question[0] and last.alarm.standing
            if self._reading.alarm.standing and not was_raised:
                log.warning("Alarm: outcomes do not bear out the answers of version %s.", scorer.version)
        self._problem = None

    def _once_for_all(self, scorer: Scorer, question: _Question, is_stale: bool) -> _Reading:
        """The first worker to notice reads, and leaves the result for the others."""
        if not self._file:
            return self._read(scorer, question)
        with FileLock(f"{self._file}.lock"):
            with suppress(OSError, msgspec.DecodeError):
                left = msgspec.json.decode(self._file.read_bytes(), type=_Reading)
                if left.question == question and not is_stale:
                    return left
            self._file.write_bytes(msgspec.json.encode(reading := self._read(scorer, question)))
        return reading

    def _read(self, scorer: Scorer, question: _Question) -> _Reading:
        if not question[1]:
            return _Reading(question, Alarm())
        if not self._counting or self._counting.bundle != scorer.bundle.digest:
            self._counting = Counting.of(scorer, self._screens(scorer))
        context = multiprocessing.get_context("spawn")
        here, there = context.Pipe(duplex=False)
        process = context.Process(target=_tell, args=(self._location, self._counting, there), daemon=True)
        with here:
            with there:
                process.start()
            try:
                found, seconds = here.recv()
            finally:
                process.join()
        if isinstance(found, str):
            raise InputError(found)
        self._rest = _REST * seconds
        return _Reading(question, found)


def _tell(location: Location, counting: Counting, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to heed
    if hasattr(os, "nice"):
        os.nice(10)
    start = os.times().user
    try:
        with location.open(create=False) as ledger:
            known = cases(ledger, counting.model, counting.bundle, not counting.rule.has_follow_up)
        found: Alarm | str = chart(counting.rule, counting.count(known)).alarm
    except Exception as error:
        found = _cause(error)
    with suppress(OSError):
        connection.send((found, os.times().user - start))


def _cause(error: Exception) -> str:
    """Another library's message may quote a sample or a password."""
    return str(error) if isinstance(error, InputError) else type(error).__name__
