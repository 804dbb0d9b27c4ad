"""One worker's state: the live model, its source, the explainer and the counts."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np

from aliquot_scorer.http import scratch
from aliquot_scorer.http.bodies import Bodies
from aliquot_scorer.http.live import LiveModel
from aliquot_scorer.http.monitor import SHARE_SECONDS, Monitor
from aliquot_scorer.http.sources import Explainer, Follower, ModelSource
from aliquot_scorer.scorer import Scorer

_KEPT_BYTES = 8 * 2**20


class Service:
    live: LiveModel

    def __init__(
        self,
        source: ModelSource,
        explainer: Explainer | None = None,
        api_key: str | None = None,
        shared: Path | None = None,
    ) -> None:
        self.explainer = explainer
        self.api_key = api_key.encode() if api_key else None
        self.monitor = Monitor(shared)
        self.bodies = Bodies()
        self.follower = Follower(source, self._adopt)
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
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            scratch.remove_own()
            self.follower.stop()
            for threads in (self.scoring_threads, self.explaining_thread):
                threads.shutdown(wait=False, cancel_futures=True)
            if self.explainer:
                self.explainer.close()

    def _adopt(self, scorer: Scorer) -> None:
        self.live = LiveModel(scorer, self.monitor.answer_counts[scorer.version])

    async def _share_counts(self) -> None:
        while True:
            await asyncio.sleep(SHARE_SECONDS)
            self.monitor.share(self.live)
