"""The ledger as an event loop uses it: requests share commits, and none of them holds the loop up."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from starlette.exceptions import HTTPException

from aliquot_scorer.ledger.database import LedgerError
from aliquot_scorer.ledger.records import Packed
from aliquot_scorer.ledger.store import Ledger

SYNC_SECONDS = 1.0

log = logging.getLogger("aliquot")


class Recorder:
    def __init__(self, ledger: Ledger) -> None:
        ledger.try_writing()
        self.ledger = ledger
        self.problem: str | None = None  # why the last commit failed
        self._line = ledger.open_line()
        self._thread = ThreadPoolExecutor(1, "ledger")
        self._waiting: list[tuple[Packed, asyncio.Future[None]]] = []
        self._is_busy = self._is_unsynced = False

    def record_at_once(self, entry: Packed) -> bool:
        """For a request that is alone, and would share its commit with none. False if it has to wait."""
        if self._is_busy or self.problem or not self.ledger.append_at_once([entry]):
            return False
        self._is_unsynced = True
        return True

    def record(self, entry: Packed) -> "asyncio.Future[None]":
        """Done when it is committed, with all that came in this turn of the loop or the last commit."""
        loop = asyncio.get_running_loop()
        if not self._is_busy:
            self._is_busy = True
            loop.call_soon(self._commit)
        self._waiting.append((entry, future := loop.create_future()))
        return future

    async def watch(self) -> None:
        """Puts commits on the disk, and notices when a ledger that failed is back."""
        while True:
            await asyncio.sleep(SYNC_SECONDS)
            if self._is_unsynced or self.problem:
                self._is_unsynced = False
                with suppress(LedgerError):
                    await asyncio.get_running_loop().run_in_executor(self._thread, self._tend)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        if self._line:
            self._line.close()
        self.ledger.close()

    def _tend(self) -> None:
        if self.problem:  # else a balancer that heeds /health would never send the request that shows it
            self.ledger.try_writing()
            self._note(None)
        self.ledger.sync()
        if not (self._line and self._line.is_open):
            self._line = self.ledger.open_line()

    def _commit(self) -> None:
        waiting, self._waiting = self._waiting, []
        entries, futures = [entry for entry, _ in waiting], [future for _, future in waiting]
        if (line := self._line) and line.is_open:
            line.send(entries, partial(self._conclude, entries, futures))
        else:
            self._conclude(entries, futures, self.ledger.append_at_once(entries))

    def _conclude(
        self, entries: list[Packed], futures: list["asyncio.Future[None]"], is_committed: bool
    ) -> None:
        if is_committed:
            self._settle(futures, None)
            return
        work = asyncio.get_running_loop().run_in_executor(self._thread, self.ledger.append, entries)
        work.add_done_callback(
            lambda _: None if work.cancelled() else self._settle(futures, work.exception())
        )

    def _settle(self, futures: list["asyncio.Future[None]"], error: BaseException | None) -> None:
        self._note(error)
        self._is_unsynced = True
        for future in futures:
            if future.cancelled():
                continue
            if error:
                future.set_exception(unrecorded())
            else:
                future.set_result(None)
        self._is_busy = bool(self._waiting)
        if self._is_busy:
            asyncio.get_running_loop().call_soon(self._commit)

    def _note(self, error: BaseException | None) -> None:
        # Another error's message may quote a sample.
        problem = str(error if isinstance(error, LedgerError) else type(error).__name__) if error else None
        if problem != self.problem:
            if problem:
                log.error("No answers are given: %s", problem)
            else:
                log.info("The ledger is back.")
        self.problem = problem


def unrecorded() -> HTTPException:
    message = "The ledger cannot be written, and no answer is given unrecorded. The server's log says why."
    return HTTPException(503, message, {"Retry-After": "5"})
