"""A number as a target."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from aliquot.evidence.intervals import wilson
from aliquot.targets.base import GateFigures, Labelling, Measure, Part, Quantity
from aliquot.targets.measured.assessment import MeasuredAssessment
from aliquot.targets.measured.target import MeasuredTarget
from aliquot.targets.number import figures as measured
from aliquot.targets.number.output import PredictedValue
from aliquot.targets.number.portfolio import members
from aliquot.targets.number.rule import FittedLine, reach_and_spread
from aliquot.targets.number.values import MANY_VALUES, read_values, stratum_edges
from aliquot_scorer.io.cells import parse_numbers
from aliquot_scorer.targets.number import NumberRule, outcome_value, split_unit

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from aliquot.evidence.patients import Counts, Patients
    from aliquot.study.data import Data
    from aliquot.study.kinds import Traits
    from aliquot.study.settings import Decision
    from aliquot.targets.measured.estimates import Measured
    from aliquot.targets.portfolios import Members
    from aliquot.targets.recalibration import Recalibrator
    from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
    from aliquot_scorer.io.table import Table

_STRATA = ("all",), ("lower values", "higher values"), ("low values", "middle values", "high values")


class Number(MeasuredTarget, frozen=True, tag="number"):
    """A label is the value, and the one score is its prediction."""

    name: str  # of its column
    unit: str = ""
    edges: tuple[float, ...] = ()  # between the strata. A bundle does not hold them

    figures: ClassVar[GateFigures] = GateFigures("r2", "R²", 0.0)
    baseline: ClassVar[Part] = "ridge", {}
    criterion_ranks: ClassVar[bool] = False
    own_settings: ClassVar[tuple[str, ...]] = ("decision.coverage",)
    stored: ClassVar[Any] = MeasuredAssessment[FittedLine, NumberRule]

    @classmethod
    def read(cls, sheet: Table, data: Data, known: Self | None) -> tuple[Self, Labelling]:
        numbers, unit, notes = read_values(sheet, data, known.unit if known else None)
        column, is_given = sheet.position(data.label), ~np.isnan(numbers)
        if known is None:
            patients = cls.patients_in(sheet, data)
            edges = stratum_edges(numbers[is_given], patients[is_given], sheet.where(0, column))
            known = cls(sheet.header[column], unit, edges)
        reasons = dict.fromkeys(np.flatnonzero(~is_given).tolist(), "no label")
        return known, Labelling(known.stratum_names, numbers, reasons, notes)

    @classmethod
    def of(cls, rule: NumberRule) -> Self:
        return cls(rule.name, rule.unit)

    @classmethod
    def proposal(cls, cells: Sequence[str]) -> str | None:
        numbers = parse_numbers([split_unit(cell)[0] for cell in set(cells)])
        if (count := len(np.unique(numbers[np.isfinite(numbers)]))) <= max(
            MANY_VALUES, np.isinf(numbers).sum()
        ):
            return None
        return f"The outcome holds {count:,} different numbers. To predict its value, give `--target number`."

    @property
    def description(self) -> str:
        return "a number" + f" in {self.unit}" * bool(self.unit)

    @property
    def purpose(self) -> str:
        return f"predicts the number {self.name!r}" + f" in {self.unit}" * bool(self.unit)

    @property
    def stratum_names(self) -> tuple[str, ...]:
        return _STRATA[len(self.edges)]

    def outcome_columns(self, labels: FloatArray) -> dict[str, list[Any]]:
        return {"label": labels.tolist()}

    def outcome_text(self, label: float) -> str:
        return f"{label:g} {self.unit}".strip()

    @property
    def explained(self) -> Quantity:
        return Quantity("predicted value", (1.0,))

    def is_right(self, rule: NumberRule, scores: FloatArray, labels: FloatArray) -> BoolArray:
        return np.abs(scores[:, 0] - labels) <= rule.reach

    def strata(self, labels: FloatArray) -> IntArray:
        return np.searchsorted(self.edges, labels)

    @property
    def output(self) -> PredictedValue:
        return PredictedValue()

    def portfolio(self, traits: Traits | None, samples: int, width: int) -> Members:
        return members(traits, samples, width)

    def criterion(self, raw: FloatArray, labels: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
        return measured.weighted_r2(raw, labels, units, weights)

    def further_measures(self, labels: FloatArray, decision: Decision) -> list[Measure]:
        return [
            Measure("rmse", "RMSE", measured.weighted_rmse, "The RMSE is the root mean squared error."),
            Measure(
                "mae",
                "MAE",
                measured.weighted_mae,
                "The MAE is the mean absolute error. In both, less is better.",
            ),
        ]

    def fit_calibration(self, raw: FloatArray, labels: FloatArray, groups: IntArray) -> FittedLine:
        return FittedLine.fit(raw[..., 0], labels, int(groups.max()) + 1)

    def fit_rule(
        self, scores: FloatArray, labels: FloatArray, groups: IntArray, decision: Decision
    ) -> NumberRule:
        reach, spread = reach_and_spread(scores[..., 0], labels, groups, decision.coverage)
        return NumberRule(self.name, self.unit, reach, decision.coverage, spread)

    def measure(self, rule: NumberRule, scores: FloatArray, labels: FloatArray) -> dict[str, float]:
        return measured.errors_of(rule, scores[:, 0], labels)

    def measure_whole(self, rule: NumberRule, scores: FloatArray, labels: FloatArray, bins: int) -> Measured:
        return measured.agreement_of(rule, scores[:, 0], labels, bins)

    def from_left_out(
        self, draws: Mapping[Any, FloatArray], labels: FloatArray
    ) -> dict[str, tuple[float, FloatArray]]:
        return measured.from_left_out(draws["r2"], draws["rmse"], labels)

    def least_intervals(self, values: Mapping[str, float], patients: Patients) -> dict[str, FloatArray]:
        return {key: wilson(values[key], len(patients)) for key in values.keys() & {"coverage"}}

    def fewest_patients(self, labels: FloatArray, groups: IntArray) -> int:
        """Those on one side of the median, which is what a class is to a diagnosis."""
        return len(np.unique(groups)) // 2

    def outcomes_in(self, sheet: Table, data: Data, plain: list[Any]) -> list[Any]:
        """With training's checks, since a code such as -99 reads as a number."""
        numbers = read_values(sheet, data, self.unit).numbers
        return [None if np.isnan(each) else each for each in numbers.tolist()]

    def labels_of(self, values: Sequence[Any]) -> tuple[FloatArray, BoolArray]:
        labels = np.array([outcome_value(each, self.unit) for each in values], float)
        return labels, np.isfinite(labels)

    def recalibrator(self) -> Recalibrator:
        from aliquot.targets.number.recalibration import NumberRecalibrator

        return NumberRecalibrator(self)

    @property
    def watched(self) -> tuple[str, ...]:
        return "r2", "rmse", "bias", "coverage", "calibration_slope"
