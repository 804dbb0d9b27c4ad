"""A model while it is served. A request takes one and keeps it, so no answer mixes two versions."""

import asyncio
import threading
from collections import Counter, deque
from collections.abc import Sequence

import msgspec
import numpy as np
from starlette.exceptions import HTTPException

from aliquot_scorer.arrays import IntArray
from aliquot_scorer.drift import MOST_WATCHED
from aliquot_scorer.errors import InputError
from aliquot_scorer.http.plain import PlainSamples
from aliquot_scorer.kinds.base import Batch, Sample, joined
from aliquot_scorer.scorer import ScoredBatch, Scorer

MOST_SAMPLES = 10_000
MOST_VALUES = 10_000_000  # samples x inputs, so that wide models take fewer samples
WINDOW = 1_000  # the recent samples that are compared with training

AnswerCounts = Counter[tuple[str, str]]  # prediction and status: samples
_Arrival = tuple[Batch, asyncio.Future[ScoredBatch]]


class ModelName(msgspec.Struct, frozen=True):
    name: str
    version: str


class LiveModel:
    def __init__(self, scorer: Scorer, answer_counts: AnswerCounts) -> None:
        self.scorer = scorer
        self.name = ModelName(scorer.manifest.name, scorer.version)
        self.traits, self.schema = scorer.preparation.traits, scorer.preparation.request_schema()
        self.levels, self.example = (
            scorer.preparation.levels(),
            self.schema.example(scorer.manifest.novelty.high),
        )
        self.in_base64 = {
            name for name, field in self.schema.properties().items() if "contentEncoding" in field
        }
        self.most_samples = max(1, min(MOST_SAMPLES, MOST_VALUES // len(scorer.columns.names)))
        self.plain = PlainSamples(scorer)
        self._answer_counts = answer_counts
        self._watched = np.array(scorer.manifest.reference.watched)
        nothing = np.empty((0, len(self._watched))), np.empty((0, len(scorer.rule.outputs)))
        self._recent = deque([nothing])  # the latest batches' watched inputs and scores
        self._kept = 0
        self._lock = threading.Lock()
        self._arrivals: list[_Arrival] = []
        scorer.predict([self.example])  # imports and compiles all that the first request would

    def check_count(self, samples: int) -> None:
        if samples > self.most_samples:
            raise HTTPException(
                413,
                f"A request may hold {self.most_samples:,} samples. Split it, or use the `predict` command.",
            )
        if not samples:
            raise InputError("The request holds no sample.")

    def prepare(
        self, samples: Sequence[Sample], id_column: str | None = None, keep_going: bool = False
    ) -> Batch:
        self.check_count(len(samples))
        return self.scorer.prepare(samples, id_column, keep_going)

    def score_batch(self, batch: Batch) -> ScoredBatch:
        """Score, and note the samples for `/metrics` and `/drift`."""
        scored = self.scorer.score_batch(batch)
        inputs, scores = batch.matrix, scored.scores
        if batch.keeps_going:
            is_scored = ~np.isnan(scores[:, 0])
            inputs, scores = inputs[is_scored], scores[is_scored]
        if inputs.shape[1] > MOST_WATCHED or len(inputs) > WINDOW:  # copies, so that the whole can be freed
            inputs, scores = inputs[-WINDOW:, self._watched], scores[-WINDOW:].copy()
        with self._lock:
            self._recent.append((inputs, scores))
            self._kept += len(inputs)
            while self._kept - len(self._recent[0][0]) >= WINDOW:
                self._kept -= len(self._recent.popleft()[0])
            picks = scored.picks
            for pick, count in [(picks[0], 1)] if len(picks) == 1 else Counter(picks).items():
                self._answer_counts[scored.answers[pick][:2]] += count
        return scored

    def score_soon(self, batch: Batch) -> "asyncio.Future[ScoredBatch]":
        """Score with all else that arrived in this turn of the event loop. Nothing waits for more to come."""
        loop = asyncio.get_running_loop()
        if not self._arrivals:
            loop.call_soon(self._score_arrivals)
        future = loop.create_future()
        self._arrivals.append((batch, future))
        return future

    def _score_arrivals(self) -> None:
        arrivals, self._arrivals = [each for each in self._arrivals if not each[1].cancelled()], []
        if arrivals:
            self._settle(arrivals)

    def _settle(self, arrivals: list[_Arrival]) -> None:
        is_alone = len(arrivals) == 1
        try:
            scored = self.score_batch(arrivals[0][0] if is_alone else joined([each for each, _ in arrivals]))
        except Exception as error:
            for batch, future in arrivals:
                if isinstance(error, InputError) and not is_alone:
                    self._settle([(batch, future)])  # so that a sample's fault reaches its own request only
                else:
                    future.set_exception(error)
            return
        start = 0
        for batch, future in arrivals:
            future.set_result(scored if is_alone else scored.part(start, start := start + len(batch.ids)))

    def recent_counts(self) -> IntArray:
        with self._lock:
            batches = list(self._recent)
        recent = np.hstack([np.concatenate(parts)[-WINDOW:] for parts in zip(*batches, strict=True)])
        return self.scorer.manifest.reference.binned(recent)
