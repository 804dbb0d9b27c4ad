"""From the risks of an event by each horizon to a risk group."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import listing
from aliquot_scorer.io.table import Table
from aliquot_scorer.targets.base import AnswerText, DecisionRule, Result
from aliquot_scorer.targets.follow_up import FollowUpForm, is_follow_up

# Keeps the log hazard of a raw 0 or 1 finite, and bounds how much a rounding error in it is magnified.
EPSILON = 1e-3
GROUPS = {1: ("low risk", "high risk"), 2: ("low risk", "intermediate risk", "high risk")}  # by cuts

# What the alarm looks for: another hazard by this factor, or a calibration slope this low.
_HAZARD, _SLOPE = 2.0, 0.25
# The share of the event-free whose follow-up may lag. The hazard then seems at most 1.43 times as high, and
# the alarm's sum only rises from 1 / ln 2 = 1.44.
_LAGGING = 0.3
_TIME = "time"  # the column of follow-up in a table that lacks the study's own


class RiskCalibration(msgspec.Struct, frozen=True, tag="hazard"):
    """A Cox model on the log cumulative hazard at the last horizon, with an intercept for each horizon.

    The slope scales a patient's whole curve, so it leaves the shape that the model gave it.
    """

    slope: float
    intercepts: tuple[float, ...]

    def apply(self, raw: FloatArray) -> FloatArray:
        """Calibrate risks whose last axis is the horizons."""
        logs = raw_log_hazards(raw)
        logs = logs + (self.slope - 1) * logs[..., -1:] + self.intercepts
        return risks_of(np.minimum.accumulate(logs[..., ::-1], axis=-1)[..., ::-1])


def raw_log_hazards(raw: FloatArray) -> FloatArray:
    return np.log(-np.log(1 - EPSILON - (1 - 2 * EPSILON) * raw))


def log_hazards(risks: FloatArray) -> FloatArray:
    return np.log(-np.log1p(-np.clip(risks, 1e-300, 1 - 1e-16)))


def risks_of(logs: FloatArray) -> FloatArray:
    return -np.expm1(-np.exp(logs))


class RiskResult(Result, omit_defaults=True, gc=False):
    risks: dict[str, float] = {}  # of the event by each horizon


class TimeRule(DecisionRule, frozen=True, tag="time"):
    horizons: tuple[str, ...]  # ascending, as they were typed
    cuts: tuple[float, ...]  # the risks at the last horizon from which the next group starts
    form: FollowUpForm
    usual: tuple[
        tuple[float, float], ...
    ]  # training's cumulative hazard at each horizon and some round times

    result_type: ClassVar[type[Result]] = RiskResult
    has_follow_up: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not self.horizons or len(self.cuts) not in GROUPS or list(self.cuts) != sorted(self.cuts):
            raise ValueError("it takes a horizon, and one or two ascending cuts between the risk groups")

    @cached_property
    def times(self) -> tuple[float, ...]:
        return tuple(map(float, self.horizons))

    @property
    def groups(self) -> tuple[str, ...]:
        return GROUPS[len(self.cuts)]

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(f"risk_{horizon}" for horizon in self.horizons)

    @cached_property
    def answers(self) -> list[AnswerText]:
        return [AnswerText(name, "ok") for name in self.groups]

    def group_of(self, risks: FloatArray) -> IntArray:
        return np.searchsorted(self.cuts, risks[..., -1], "right")

    def decide(self, scores: FloatArray) -> list[int]:
        if len(scores) == 1:  # then NumPy would cost more than the model
            return [bisect_right(self.cuts, scores.item(-1))]
        return self.group_of(scores).tolist()

    def result(self, name: str, answer: AnswerText, scores: list[float], identified: bool) -> Result:
        prediction, status, reason = answer
        risks = dict(zip(self.horizons, scores, strict=True))
        return RiskResult(name, status, prediction, {}, reason, identified, risks=risks)

    def cells(self, result: Result) -> Iterable[float]:
        assert isinstance(result, RiskResult)
        return result.risks.values()

    def fault(self, scores: FloatArray) -> str | None:
        is_sound = not super().fault(scores) and (np.diff(scores, prepend=0, append=1) >= -1e-9).all()
        return None if is_sound else "a risk for each horizon that never falls with time"

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        return self.form.event, *self.form.time

    @property
    def outcome_wanted(self) -> str:
        return f"a status with a follow-up time. Give that in {listing(self.form.time)}"

    def read_outcomes(self, table: Table, position: int) -> list[Any]:
        is_plain = table.find(self.form.time[-1]) is None and table.find(_TIME) is not None
        labels, reasons = self.form.under(table.header[position], [_TIME] * is_plain).read(table)
        return [
            None if row in reasons else [time, int(event)]
            for row, (time, event) in enumerate(labels.tolist())
        ]

    def outcome_text(self, outcome: Any, label: str) -> str:
        time, event = outcome
        return f"the event at {time:g}" if event else f"no event until {time:g}"

    def why_unread(self, label: str) -> str:
        return "it lacks the status or the follow-up time"

    def extends(self, later: Any, earlier: Any) -> bool:
        return is_follow_up(later) and is_follow_up(earlier) and not earlier[1] and later > earlier

    def in_step(self, outcomes: Sequence[Any], recorded: FloatArray) -> Sequence[Any]:
        """An event is reported at once, and its absence only when someone asks.

        Unless the event-free were brought up to date with the last event or after it, everyone counts only
        up to the time that most of them have reached.
        """
        times, events = np.array([each or (0, 0) for each in outcomes], dtype=float).T
        is_free = events == 0
        is_current = (recorded >= recorded[~is_free].max(initial=0)) | (times >= self.times[-1])
        allowed = math.floor(_LAGGING * is_free.sum())
        if (is_free & ~is_current).sum() <= allowed:
            return outcomes
        if not (end := float(np.sort(times[is_free])[allowed])):
            return [None] * len(outcomes)
        return [[end, 0] if each and each[0] > end else each for each in outcomes]

    def foresees(self, outcome: Any) -> bool:
        return is_follow_up(outcome)

    def expected_events(self, risks: FloatArray, times: FloatArray) -> FloatArray:
        """Each patient's cumulative hazard when their follow-up ended, or at the last horizon.

        Between two horizons it grows at the pace that it had in training.
        """
        knots, usual = np.array([(0.0, 0.0), *self.usual]).T
        at_horizons = np.interp([0, *self.times], knots, usual)
        reached = np.interp(times, knots, usual)[:, None] - at_horizons[:-1]
        passed = np.clip(reached / np.maximum(np.diff(at_horizons), 1e-12), 0, 1)
        return (np.diff(np.exp(log_hazards(risks)), prepend=0) * passed).sum(axis=1)

    def departures(self, scores: FloatArray, outcomes: Sequence[Any]) -> dict[str, FloatArray]:
        """A hazard that is `ratio` times the predicted one, so unfinished follow-up counts for its length."""
        times, events = np.array(outcomes, dtype=float).reshape(-1, 2).T
        events, expected = events * (times <= self.times[-1]), self.expected_events(scores, times)
        flattened = np.exp((_SLOPE - 1) * (log_hazards(scores[:, -1]) - np.log(self.usual[-1][1])))
        ratios = {
            "the event is more common than predicted": _HAZARD,
            "the event is less common than predicted": 1 / _HAZARD,
            "the risks are overconfident": flattened,
        }
        return {name: events * np.log(ratio) - (ratio - 1) * expected for name, ratio in ratios.items()}
