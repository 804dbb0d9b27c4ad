"""Counts for `/metrics` and `/drift`. Workers leave theirs in a shared folder, so any one answers for all."""

import os
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np

from aliquot_scorer.drift import FEWEST_SAMPLES, Shift
from aliquot_scorer.http.live import AnswerCounts, LiveModel, ModelName
from aliquot_scorer.ledger.alarm import Alarm

if TYPE_CHECKING:
    from prometheus_client import Metric

BUCKETS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0)  # seconds
SHARE_SECONDS = 1.0
_SILENT_SECONDS = 30  # after which a worker has ended, and its samples are no longer recent


class Drift(msgspec.Struct):
    model: ModelName
    status: Literal["too-few-samples", "stable", "drifted"]
    samples: int
    fewest_samples: int
    scores: list[Shift]
    inputs: list[Shift]  # the most shifted first


class _Counts(msgspec.Struct):
    requests: list[tuple[str, int, int, int]]  # route, status code, bucket, count
    seconds: dict[str, float]
    samples: list[tuple[str, str, str, int]]  # version, prediction, status, count
    version: str
    recent: list[list[int]]
    taken: float
    shadowed: dict[str, int]


class Monitor:
    """Plain counters that workers can add up. prometheus_client writes them out."""

    def __init__(self, shared: Path | None) -> None:
        self._shared = shared
        self._requests: Counter[tuple[str, int, int]] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self.answer_counts: defaultdict[str, AnswerCounts] = defaultdict(Counter)  # by version
        self.shadowed: Counter[str] = Counter()  # requests, by what became of them

    def observe(self, route: str, code: int, seconds: float) -> None:
        self._requests[route, code, bisect_left(BUCKETS, seconds)] += 1
        self._seconds[route] += seconds

    def share(self, live: LiveModel) -> None:
        if self._shared:
            draft = self._shared / f"{os.getpid()}.draft"
            draft.write_bytes(msgspec.json.encode(self._own(live)))
            draft.replace(draft.with_suffix(".json"))

    def drift(self, live: LiveModel) -> Drift:
        return _drift(live, self._everyone(live))

    def exposition(
        self, live: LiveModel, following: bool, recording: bool | None = None, alarm: Alarm | None = None
    ) -> bytes:
        from prometheus_client import generate_latest

        return generate_latest(_Families(live, self._everyone(live), following, recording, alarm))

    def _own(self, live: LiveModel) -> _Counts:
        # dict() copies in one step, while other threads go on counting.
        samples = [
            (version, *outcome, count)
            for version, answer_counts in dict(self.answer_counts).items()
            for outcome, count in dict(answer_counts).items()
        ]
        requests = [(*key, count) for key, count in self._requests.items()]
        recent = live.recent_counts().tolist()
        return _Counts(
            requests,
            dict(self._seconds),
            samples,
            live.name.version,
            recent,
            time.time(),
            dict(self.shadowed),
        )

    def _everyone(self, live: LiveModel) -> list[_Counts]:
        if not self._shared:
            return [self._own(live)]
        self.share(live)  # read back with the rest, so that no total falls when another worker answers next
        return [msgspec.json.decode(file.read_bytes(), type=_Counts) for file in self._shared.glob("*.json")]


def _drift(live: LiveModel, workers: list[_Counts]) -> Drift:
    scorer, since = live.scorer, time.time() - _SILENT_SECONDS
    reference = scorer.manifest.reference
    counts = np.sum([w.recent for w in workers if w.version == scorer.version and w.taken > since], axis=0)
    inputs = [scorer.columns.names[position] for position in reference.watched]
    shifts = reference.shifts(counts, [*inputs, *scorer.rule.outputs])
    return Drift(
        live.name,
        "drifted" if any(shift.drifted for shift in shifts) else "stable" if shifts else "too-few-samples",
        int(counts[0].sum()),
        FEWEST_SAMPLES,
        shifts[len(inputs) :],
        sorted(shifts[: len(inputs)], key=lambda shift: -shift.distance),
    )


class _Families(msgspec.Struct):
    live: LiveModel
    workers: list[_Counts]
    following: bool
    recording: bool | None
    alarm: Alarm | None

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import GaugeMetricFamily as Gauge
        from prometheus_client.core import InfoMetricFamily as Info

        yield Info("aliquot_model", "The model that is served.", msgspec.structs.asdict(self.live.name))
        yield Gauge("aliquot_source_up", "0 while the wanted model cannot be had.", int(self.following))
        if self.recording is not None:
            yield Gauge("aliquot_ledger_up", "0 while the ledger cannot be written.", int(self.recording))
        if alarm := self.alarm:
            yield Gauge(
                "aliquot_alarm", "1 while outcomes contradict the answers.", int(bool(alarm.standing))
            )
            yield Gauge("aliquot_alarm_level", "The evidence for that; 1 raises the alarm.", alarm.level)
            yield Gauge("aliquot_alarm_outcomes", "Outcomes that the alarm rests on.", alarm.outcomes)
        yield from self._traffic()
        drift = _drift(self.live, self.workers)
        yield Gauge("aliquot_drift_samples", "Recent samples compared with training.", drift.samples)
        distance = Gauge("aliquot_drift_distance", "The largest distance from training.", labels=["of"])
        drifted = Gauge("aliquot_drifted", "How many have drifted.", labels=["of"])
        for name, shifts in (("inputs", drift.inputs), ("scores", drift.scores)):
            distance.add_metric([name], max((shift.distance for shift in shifts), default=0))
            drifted.add_metric([name], sum(shift.drifted for shift in shifts))
        yield from (distance, drifted)

    def _traffic(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

        answers: Counter[tuple[str, ...]] = Counter()
        samples: Counter[tuple[str, ...]] = Counter()
        shadowed: Counter[tuple[str, ...]] = Counter()
        buckets: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (len(BUCKETS) + 1))
        for worker in self.workers:
            shadowed.update({(result,): count for result, count in worker.shadowed.items()})
            for route, code, bucket, count in worker.requests:
                answers[route, str(code)] += count
                buckets[route][bucket] += count
            for version, prediction, status, count in worker.samples:
                samples[version, prediction, status] += count
        for name, meaning, labels, counts in (
            ("aliquot_requests", "Requests answered.", ["route", "code"], answers),
            ("aliquot_samples", "Samples scored.", ["version", "prediction", "status"], samples),
            ("aliquot_shadow_requests", "Requests offered to a shadow.", ["result"], shadowed),
        ):
            family = CounterMetricFamily(name, meaning, labels=labels)
            for values, count in sorted(counts.items()):
                family.add_metric(values, count)
            yield family
        times = HistogramMetricFamily("aliquot_request_seconds", "Time to answer.", labels=["route"])
        for route, tally in sorted(buckets.items()):
            bounds = list(zip([*map(str, BUCKETS), "+Inf"], accumulate(tally), strict=True))
            times.add_metric([route], bounds, sum(worker.seconds.get(route, 0) for worker in self.workers))
        yield times
