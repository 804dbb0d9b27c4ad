"""From a calibrated value to that value with its prediction interval."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.cells import key, parse_number, parse_numbers
from aliquot_scorer.io.table import Table
from aliquot_scorer.targets.base import AnswerText, DecisionRule, Result

_WITH_UNIT = re.compile(r"([-+−]?[\d.,'’ ]*\d) ?(%|‰|°?[^\W\d_]+[23²³]?(?:/[\w .²³]+)*)")

# What the alarm looks for: errors shifted by this many of their standard deviations, or this many times
# the odds of an outcome outside its interval. No error counts as more than `_FURTHEST` deviations.
_SHIFT, _ODDS, _FURTHEST = 0.6, 3.0, 3.0


def split_unit(cell: str) -> tuple[str, str]:
    """`12.5` and `mg/dL`. A cell that is not written so is all number."""
    match = _WITH_UNIT.fullmatch(cell)
    return (match[1], match[2]) if match else (cell, "")


class LineCalibration(msgspec.Struct, frozen=True, tag="line"):
    slope: float
    intercepts: tuple[float, ...]  # one

    def apply(self, raw: FloatArray) -> FloatArray:
        return self.slope * raw + self.intercepts


class NumberResult(Result, gc=False):
    prediction: float = math.nan  # type: ignore[assignment]
    low: float = math.nan
    high: float = math.nan


class NumberRule(DecisionRule, frozen=True, tag="number"):
    name: str  # of the column that it predicts
    unit: str  # if that column's cells stated one
    reach: float  # of the interval, to either side of the prediction
    coverage: float  # how often the interval should hold the outcome
    spread: float  # the root mean squared error in validation

    result_type: ClassVar[type[Result]] = NumberResult

    def __post_init__(self) -> None:
        if not (0 < self.reach < math.inf and 0 < self.spread < math.inf and 0 < self.coverage < 1):
            raise ValueError("the prediction interval is not one")

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("prediction",)

    @property
    def columns(self) -> tuple[str, ...]:
        return "low", "high"

    @cached_property
    def answers(self) -> list[AnswerText]:
        return [AnswerText("", "ok")]

    def decide(self, scores: FloatArray) -> list[int]:
        return [0] * len(scores)

    def result(self, name: str, answer: AnswerText, scores: list[float], identified: bool) -> NumberResult:
        (value,), reach = scores, self.reach
        return NumberResult(
            name, answer.status, value, {}, answer.reason, identified, low=value - reach, high=value + reach
        )

    def cells(self, result: Result) -> Iterable[float]:
        assert isinstance(result, NumberResult)
        return result.low, result.high

    def numbers(self, scores: FloatArray) -> dict[str, FloatArray]:
        values = scores[:, 0]
        return {"prediction": values, "low": values - self.reach, "high": values + self.reach}

    def fault(self, scores: FloatArray) -> str | None:
        return None if not super().fault(scores) and np.isfinite(scores).all() else "one number"

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def outcome_wanted(self) -> str:
        return f"a number{self._in_unit}. Give the values of {self.name!r}"

    def read_outcomes(self, table: Table, position: int) -> list[Any]:
        parts, units = map(split_unit, table.text(position)), ("", key(self.unit))
        numbers = parse_numbers([number if key(own) in units else "" for number, own in parts], table.decimal)
        return [each if math.isfinite(each) else None for each in numbers.tolist()]

    def why_unread(self, label: str) -> str:
        return f"{label!r} is no number{self._in_unit}"

    @property
    def _in_unit(self) -> str:
        return f" in {self.unit}" * bool(self.unit)

    def foresees(self, outcome: Any) -> bool:
        return math.isfinite(outcome_value(outcome, self.unit))

    def departures(self, scores: FloatArray, outcomes: Sequence[Any]) -> dict[str, FloatArray]:
        errors = np.array([outcome_value(each, self.unit) for each in outcomes]) - scores[:, 0]
        shifts = _SHIFT * np.clip(errors / self.spread, -_FURTHEST, _FURTHEST)
        outside = math.log(_ODDS) * (np.abs(errors) > self.reach) - math.log1p(
            (_ODDS - 1) * (1 - self.coverage)
        )
        return {
            "the outcomes are higher than predicted": shifts - _SHIFT**2 / 2,
            "the outcomes are lower than predicted": -shifts - _SHIFT**2 / 2,
            "the intervals miss the outcome too often": outside,
        }


def outcome_value(outcome: Any, unit: str) -> float:
    """Of an outcome as the ledger holds it. It is not finite for what is no number, or is in another unit."""
    if isinstance(outcome, str):
        number, own = split_unit(outcome)
        return parse_number(number) if key(own) in ("", key(unit)) else math.nan
    return float(outcome) if type(outcome) in (int, float) else math.nan
