"""A target that says how to fit its rule and how to measure scores. The estimates follow from those two."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from aliquot.evidence.intervals import Estimate, enclosing, percentiles
from aliquot.targets.base import Live, Paired, Target
from aliquot.targets.measured import estimates
from aliquot.targets.measured.assessment import CALIBRATION, MeasuredAssessment, MeasuredEvidence
from aliquot_scorer.io.cells import key as name_key
from aliquot_scorer.units import UnitNames

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    from aliquot.evidence.choice import ModelChoice
    from aliquot.evidence.patients import Patients
    from aliquot.evidence.scores import Labels
    from aliquot.study.data import Data
    from aliquot.study.settings import Decision
    from aliquot.targets.recalibration import Metrics, Observed
    from aliquot_scorer.arrays import FloatArray, IntArray, StrArray
    from aliquot_scorer.io.table import Table

_ROUNDING = 1e-9


class Fitted(NamedTuple):
    calibration: Any
    rule: Any


class MeasuredTarget(Target, frozen=True):
    """In a bootstrap draw a patient's rows are repeated, and each copy is a patient of its own."""

    evidence: ClassVar[type[MeasuredEvidence]] = MeasuredEvidence
    stored: ClassVar[Any]  # `MeasuredAssessment[its calibration, its rule]`
    unbiased: ClassVar[tuple[str, ...]] = (
        "calibration_",
    )  # keys that hold when follow-up depends on the call

    @staticmethod
    def patients_in(sheet: Table, data: Data) -> StrArray:
        """Each row's patient, as far as the sheet itself tells: enough to choose strata by."""
        column = sheet.find(data.patient) if data.patient else None
        cells = sheet.row_names() if column is None else sheet.text(column)
        names = UnitNames(pattern=None if column is None else data.patient_pattern)
        return np.array([name_key(names.in_cell(cell) or "") for cell in cells])

    def fit_calibration(self, raw: FloatArray, labels: Labels, groups: IntArray) -> Any:
        """To out-of-fold scores: repeats x samples x columns. `groups` is each sample's patient, from 0."""
        raise NotImplementedError

    def fit_rule(self, scores: FloatArray, labels: Labels, groups: IntArray, decision: Decision) -> Any:
        """To such scores once they are calibrated."""
        raise NotImplementedError

    def measure(self, rule: Any, scores: FloatArray, labels: Labels) -> dict[str, float]:
        """The quick figures of calibrated scores (samples x columns), the headline among them.

        There is at least one sample. The keys are always the same, and NaN is undefined.
        """
        raise NotImplementedError

    def measure_whole(self, rule: Any, scores: FloatArray, labels: Labels, bins: int) -> estimates.Measured:
        """What only a whole cohort gets: more figures, and under (kind, title) a curve's x and y, stacked."""
        return {}

    def from_left_out(
        self, draws: Mapping[Any, FloatArray], labels: Labels
    ) -> dict[str, tuple[float, FloatArray]]:
        """A better value and draws for a figure that is biased among the few whom a draw leaves out."""
        return {}

    def least_intervals(self, values: Mapping[str, float], patients: Patients) -> dict[str, FloatArray]:
        """For some of these figures, ends that their intervals must hold even where every draw agrees."""
        return {}

    def notes(self, rule: Any, labels: Labels, groups: IntArray, decision: Decision) -> list[str]:
        """What a reader should know about the estimates, as sentences."""
        return []

    def rank_alike(self, first: FloatArray, second: FloatArray) -> bool:
        """Whether two versions order the samples alike, as two calibrations of one model do."""
        columns = zip(first.T, second.T, strict=True)
        return all((np.diff(own[np.lexsort((own, other))]) > -_ROUNDING).all() for own, other in columns)

    def fit(self, raw: FloatArray, labels: Labels, groups: IntArray, decision: Decision) -> Fitted:
        calibration = self.fit_calibration(raw, labels, groups)
        return Fitted(calibration, self.fit_rule(calibration.apply(raw), labels, groups, decision))

    def rescaling(self, raw: FloatArray, labels: Labels, groups: IntArray) -> Any:
        return self.fit_calibration(raw, labels, groups)

    def interval(self, value: float, draws: FloatArray, patients: Patients) -> Estimate:
        least = self.least_intervals({self.figures.headline: value}, patients)
        return enclosing(value, percentiles(draws), *least.values())

    def assess(
        self, choice: ModelChoice, decision: Decision, parameters: int, subgroups: Mapping[str, StrArray]
    ) -> MeasuredAssessment[Any, Any]:
        scores = choice.scores
        calibration, rule = self.fit(scores.raw[choice.winner], scores.labels, scores.groups, decision)
        evidence, leaderboard = estimates.corrected(self, choice, decision, subgroups)
        return MeasuredAssessment(
            winner=scores.names[choice.winner],
            calibration=calibration,
            rule=rule,
            key=self.figures.headline,
            evidence=evidence,
            naive=choice.naive,
            leaderboard=leaderboard,
            draws=len(choice.counts),
            notes=self.notes(rule, scores.labels, scores.groups, decision),
        )

    def load_assessment(self, path: Path) -> MeasuredAssessment[Any, Any]:
        assessment: MeasuredAssessment[Any, Any] = msgspec.json.decode(path.read_bytes(), type=self.stored)
        return assessment

    def cross_calibrated(self, choice: ModelChoice) -> FloatArray:
        scores, raw = choice.scores, choice.scores.raw[choice.winner]
        calibrated = np.empty_like(raw)
        for repeat, assigned in enumerate(scores.folds):
            for fold in np.unique(assigned):
                test = assigned == fold
                groups = np.unique(scores.groups[~test], return_inverse=True)[1]
                calibration = self.fit_calibration(raw[repeat, ~test][None], scores.labels[~test], groups)
                calibrated[repeat, test] = calibration.apply(raw[repeat, test])
        return calibrated

    def assess_frozen(
        self, rule: Any, observed: Observed, subgroups: Mapping[str, StrArray], decision: Decision, seed: int
    ) -> MeasuredEvidence:
        return estimates.frozen(
            self, rule, observed.scores, observed.labels, observed.groups, subgroups, seed
        )

    def frozen_metrics(self, rule: Any, observed: Observed, decision: Decision, seed: int) -> Metrics:
        findings = self.assess_frozen(rule, observed, {}, decision, seed)
        return findings.flat() | estimates.status_shares(rule, observed)

    def paired(self, rules: list[Any], scores: list[FloatArray], labels: Labels, groups: IntArray) -> Paired:
        return Paired(estimates.changes(self, rules, scores, labels, groups), self.rank_alike(*scores))

    def in_use(
        self, rule: Any, scores: FloatArray, labels: Labels, groups: IntArray, is_selected: bool
    ) -> Live:
        findings = estimates.frozen(self, rule, scores, labels, groups, {}, 0, is_hurried=True)
        figures, kept = findings.flat(), ("samples", "patients", *self.unbiased)
        withheld = {key for key in figures if is_selected and not any(part in key for part in kept)}
        return Live(
            {key: value for key, value in figures.items() if key not in withheld},
            withheld,
            findings.overall.class_patients,
            findings.curves.get(CALIBRATION, {}),
        )
