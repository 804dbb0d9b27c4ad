"""One worker's state: the live model, its source, the explainer and the counts."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aliquot_scorer.http import scratch
from aliquot_scorer.http.bodies import Bodies
from aliquot_scorer.http.live import LiveModel
from aliquot_scorer.http.monitor import SHARE_SECONDS, Monitor
from aliquot_scorer.http.recorder import Recorder, unrecorded
from aliquot_scorer.http.shadow import Shadow
from aliquot_scorer.http.sources import Explainer, Follower, ModelSource
from aliquot_scorer.http.watch import AlarmWatch, Screens, no_screen
from aliquot_scorer.ledger.outcomes import OutcomeForm
from aliquot_scorer.ledger.store import Location
from aliquot_scorer.scorer import Scorer

_KEPT_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Records:
    """What a server keeps in a ledger. Each worker gets a copy."""

    location: Location
    outcome_form: OutcomeForm = field(default_factory=OutcomeForm)
    shadow: ModelSource | None = None
    screens: Screens = no_screen


class Service:
    live: LiveModel

    def __init__(
        self,
        source: ModelSource,
        explainer: Explainer | None = None,
        api_key: str | None = None,
        shared: Path | None = None,
        records: Records | None = None,
    ) -> None:
        self.explainer = explainer
        self.api_key = api_key.encode() if api_key else None
        self.monitor = Monitor(shared)
        self.bodies = Bodies()
        self.follower = Follower(source, self._adopt)
        self.records = records
        self.recorder = Recorder(records.location.open()) if records else None
        self.watch = None
        if records:
            self.watch = AlarmWatch(records.location, records.screens, lambda: self.live.scorer, shared)
        self.shadow = None
        if records and records.shadow and self.recorder:
            self.shadow = Shadow(records.shadow, self.recorder, self.monitor.shadowed)
        # Apart, so that no prediction waits behind an explanation.
        self.scoring_threads = ThreadPoolExecutor(2, "scoring")
        self.explaining_thread = ThreadPoolExecutor(1, "explaining")

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        # Once it has freed a block this large, glibc keeps a batch's buffers and stops faulting them in anew.
        np.empty(_KEPT_BYTES, np.uint8)
        self.follower.start()
        scratch.remove_orphans()
        chores = [asyncio.create_task(chore) for chore in (self._share_counts(), self.bodies.watch())]
        if self.recorder:
            chores.append(asyncio.create_task(self.recorder.watch()))
        if self.watch:
            self.watch.start()
        if self.shadow:
            await self.shadow.start()
        try:
            yield
        finally:
            if self.shadow:
                await self.shadow.stop()
            for chore in chores:
                chore.cancel()
            scratch.remove_own()
            self.follower.stop()
            if self.watch:
                self.watch.stop()
            for threads in (self.scoring_threads, self.explaining_thread):
                threads.shutdown(wait=False, cancel_futures=True)
            if self.explainer:
                self.explainer.close()
            if self.recorder:
                self.recorder.close()

    @property
    def is_recording(self) -> bool | None:
        """None without a ledger."""
        return self.recorder.problem is None if self.recorder else None

    def check_ready(self) -> None:
        if self.is_recording is False:
            raise unrecorded()

    def _adopt(self, scorer: Scorer) -> None:
        self.live = LiveModel(scorer, self.monitor.answer_counts[scorer.version])

    async def _share_counts(self) -> None:
        while True:
            await asyncio.sleep(SHARE_SECONDS)
            self.monitor.share(self.live)
