"""The time to an event as a target. The estimates are imported when asked for, as numba is slow to load."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from aliquot.evidence.intervals import newcombe
from aliquot.targets.base import GateFigures, Labelling, Live, Measure, Part, Quantity
from aliquot.targets.measured.assessment import MeasuredAssessment
from aliquot.targets.measured.target import MeasuredTarget
from aliquot.targets.time import reading
from aliquot.targets.time.calibration import HazardCalibration
from aliquot.targets.time.horizons import checked_horizons, default_horizon
from aliquot.targets.time.output import Risks
from aliquot.targets.time.portfolio import members
from aliquot.targets.time.risk_sets import RiskSets
from aliquot.targets.time.rule import thirds, usual_hazard
from aliquot_scorer.targets.follow_up import FollowUpForm, is_follow_up
from aliquot_scorer.targets.time import TimeRule
from aliquot_scorer.units import Pooling

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from aliquot.evidence.patients import Counts, Patients
    from aliquot.study.data import Data
    from aliquot.study.kinds import Traits
    from aliquot.study.settings import Decision
    from aliquot.targets.recalibration import Recalibrator
    from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
    from aliquot_scorer.io.table import Table

STRATA = "censored", "event"
_FOCAL_SHARES = (0.1, 0.02)
_FEW_EVENTS = 50  # with fewer, percentiles alone are too narrow


class Time(MeasuredTarget, frozen=True, tag="time"):
    """A label is a time, and 1 if it ended in the event. A score is the risk of the event by a horizon."""

    horizons: tuple[str, ...]  # ascending, as they were typed
    form: FollowUpForm

    figures: ClassVar[GateFigures] = GateFigures("c_index", "C-index", 0.5)
    own_settings: ClassVar[tuple[str, ...]] = (
        "data.time",
        "data.horizons",
        "data.positive",
        "decision.threshold",
    )
    optional_strata: ClassVar[tuple[int, ...]] = (STRATA.index("censored"),)
    # Groups cut a continuous risk, so some patients always lie a hair from the next.
    least_move: ClassVar[float] = 0.05
    stored: ClassVar[Any] = MeasuredAssessment[HazardCalibration, TimeRule]

    @classmethod
    def read(cls, sheet: Table, data: Data, known: Self | None) -> tuple[Self, Labelling]:
        form = known.form.under(data.label, data.time) if known else reading.form_of(sheet, data)
        labels, reasons = form.read(sheet)
        if known:
            return known, Labelling(STRATA, labels, reasons, [])
        reading.check_follow_up(labels, form, sheet.name)
        sets, unit = RiskSets.of(np.delete(labels, list(reasons), axis=0)), reading.unit_of(form)
        where = f"{sheet.name}, column {form.time[-1]!r}"
        horizons = checked_horizons(data.horizons, sets, where, unit) or (default_horizon(sets, where, unit),)
        target = cls(horizons, form)
        notes = [] if data.horizons else [reading.DEFAULT_HORIZON.format(target.when(horizons[0]))]
        return target, Labelling(STRATA, labels, reasons, [*reading.notes(form, data), *notes])

    @classmethod
    def of(cls, rule: TimeRule) -> Self:
        return cls(rule.horizons, rule.form)

    @property
    def times(self) -> tuple[float, ...]:
        return tuple(map(float, self.horizons))

    def when(self, *horizons: str) -> str:
        """`365 and 1825 days`, or `time 5` where the unit is not known."""
        *first, last = horizons
        listed, unit = f"{', '.join(first)} and {last}" if first else last, reading.unit_of(self.form)
        if not unit:
            return f"time{'s' * bool(first)} {listed}"
        return f"{listed} {unit[:-1] if listed == '1' else unit}"

    @property
    def purpose(self) -> str:
        return f"gives the risk of the event by {self.when(*self.horizons)}"

    @property
    def description(self) -> str:
        return f"the time to an event, with risks by {self.when(*self.horizons)}"

    @property
    def settled(self) -> dict[str, list[str]]:
        return {"horizons": list(self.horizons)}

    def idle_settings(self, decision: Decision) -> dict[str, str]:
        reason = "risk groups are cut at a risk that it states, such as 0.2, or else at the thirds"
        return {"decision.threshold": reason} if isinstance(decision.threshold, str) else {}

    @property
    def stratum_names(self) -> tuple[str, ...]:
        return STRATA

    def ranking(self, labels: FloatArray) -> tuple[FloatArray, BoolArray]:
        return labels[:, 0], labels[:, 1] == 1

    def outcome_text(self, label: FloatArray) -> str:
        when = self.when(f"{label[0]:g}")
        return f"with the event at {when}" if label[1] else f"free of the event until {when}"

    @property
    def explained(self) -> Quantity:
        return Quantity(f"risk by {self.when(self.horizons[-1])}", self._the_last)

    @property
    def _the_last(self) -> tuple[float, ...]:
        return (0.0,) * (len(self.horizons) - 1) + (1.0,)

    @property
    def model_settings(self) -> dict[str, Any]:
        return {"horizons": list(self.times)}

    @property
    def baseline(self) -> Part:  # type: ignore[override]
        return "ridge-cox", self.model_settings

    def outcome_columns(self, labels: FloatArray) -> dict[str, list[Any]]:
        return {"time": labels[:, 0].tolist(), "event": self.strata(labels).tolist()}

    def strata(self, labels: FloatArray) -> IntArray:
        return labels[:, 1].astype(np.int64)

    @property
    def output(self) -> Risks:
        return Risks(len(self.horizons))

    def portfolio(self, traits: Traits | None, samples: int, width: int) -> dict[str, tuple[Part, ...]]:
        return members(traits, samples, width, self.model_settings)

    def poolings(self) -> list[Pooling]:
        """What makes a tumour dangerous may show in few of its samples."""
        return super().poolings() + [
            Pooling(f"the mean of the {share:.0%} of risks that are highest", share, self._the_last)
            for share in _FOCAL_SHARES
        ]

    def criterion(self, raw: FloatArray, labels: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
        from aliquot.targets.time.figures import weighted_harrell

        return weighted_harrell(raw, labels, units, weights)

    def least_intervals(self, values: Mapping[str, float], patients: Patients) -> dict[str, FloatArray]:
        """Each event is compared with at most all the patients."""
        if "c_index" not in values or not 0 < (events := patients.per_class[1:].sum()) < _FEW_EVENTS:
            return {}
        return {"c_index": newcombe(values["c_index"], events, len(patients))}

    def fit_calibration(self, raw: FloatArray, labels: FloatArray, groups: IntArray) -> HazardCalibration:
        return HazardCalibration.fit(raw, labels, self.times)

    def fit_rule(
        self, scores: FloatArray, labels: FloatArray, groups: IntArray, decision: Decision
    ) -> TimeRule:
        cuts = thirds(scores[..., -1]) if isinstance(decision.threshold, str) else (decision.threshold,)
        return TimeRule(self.horizons, cuts, self.form, usual_hazard(labels, groups, self.times))

    def measure(self, rule: TimeRule, scores: FloatArray, labels: FloatArray) -> dict[str, float]:
        from aliquot.targets.time.measures import quick_figures

        return quick_figures(rule, scores, labels)

    def measure_whole(
        self, rule: TimeRule, scores: FloatArray, labels: FloatArray, bins: int
    ) -> dict[Any, Any]:
        from aliquot.targets.time.measures import whole_figures

        return whole_figures(rule, scores, labels)

    def further_measures(self, labels: FloatArray, decision: Decision) -> list[Measure]:
        from aliquot.targets.time.measures import further_measures

        stated = None if isinstance(decision.threshold, str) else decision.threshold
        return further_measures(labels, self.times[-1], self.when(self.horizons[-1]), stated)

    def rescaling(self, raw: FloatArray, labels: FloatArray, groups: IntArray) -> HazardCalibration:
        return self.fit_calibration(raw, labels, groups)

    def rank_alike(self, first: FloatArray, second: FloatArray) -> bool:
        return super().rank_alike(first[:, -1:], second[:, -1:])

    def fewest_patients(self, labels: FloatArray, groups: IntArray) -> int:
        return len(np.unique(groups[labels[:, 1] == 1]))

    def outcomes_in(self, sheet: Table, data: Data, plain: list[Any]) -> list[Any]:
        return plain

    def in_use(
        self, rule: TimeRule, scores: FloatArray, labels: FloatArray, groups: IntArray, is_selected: bool
    ) -> Live:
        live = super().in_use(rule, scores, labels, groups, is_selected)
        return live._replace(private=frozenset(key for key in live.figures if "_risk_" in key))

    def labels_of(self, values: Sequence[Any]) -> tuple[FloatArray, BoolArray]:
        rows = [each if is_follow_up(each) else (np.nan, np.nan) for each in values]
        labels = np.array(rows, dtype=float).reshape(-1, 2)
        return labels, ~np.isnan(labels).any(axis=1)

    def recalibrator(self) -> Recalibrator:
        from aliquot.targets.time.recalibration import RiskRecalibrator

        return RiskRecalibrator(self)

    @property
    def watched(self) -> tuple[str, ...]:
        last = self.horizons[-1]
        return "c_index", f"auc_{last}", f"calibration_ratio_{last}", "calibration_slope"
