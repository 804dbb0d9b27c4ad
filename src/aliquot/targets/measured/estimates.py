"""From a target's figures in many draws of patients to estimates with intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from aliquot.evidence.figures import Figures
from aliquot.evidence.intervals import Estimate, defined_mean, enclosing, percentiles, ratio
from aliquot.evidence.patients import Patients, drawn
from aliquot.evidence.statuses import Statuses
from aliquot.targets.classes.assessment import Curve
from aliquot.targets.measured.assessment import MeasuredEvidence

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from aliquot.evidence.choice import ModelChoice
    from aliquot.evidence.leaderboard import LeaderboardRow
    from aliquot.evidence.scores import Labels
    from aliquot.study.settings import Decision
    from aliquot.targets.measured.target import MeasuredTarget
    from aliquot.targets.recalibration import Observed
    from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
    from aliquot_scorer.targets.base import DecisionRule

# A figure under its name, or a curve's x and y under its kind and title. Other keys are for `from_left_out`.
Measured = dict[Any, Any]
Level = tuple[str, str]  # a subgroup's column and level
Evaluation = dict[Level | None, Measured]  # under None, the whole cohort's

_PAIRED_DRAWS = 1000
_HURRIED_DRAWS, _SAMPLES_DRAWN, _FEWEST_DRAWN = 200, 1000, 50  # the last in patients of the rarest stratum


def copies(patients: Patients, counts: Any) -> tuple[IntArray, IntArray]:
    """The rows of one draw, and their patients, where each copy is a patient of its own."""
    who = drawn(counts)
    return patients.rows_of(who), np.repeat(np.arange(len(who)), patients.sizes[who])


@dataclass(frozen=True)
class DrawMeasurer:
    target: MeasuredTarget
    labels: Labels
    patients: Patients
    subgroups: Mapping[str, StrArray]

    @property
    def affordable_draws(self) -> int:
        """Fewer in a large cohort, where a draw is slow and the intervals are narrow."""
        return int(np.clip(1e6 // len(self.labels), 200, 500))

    def evaluate(self, rule: Any, scores: FloatArray, rows: IntArray) -> Evaluation:
        """`scores` are those of `rows`. A level that they lack is left out."""
        target, labels, bins = self.target, self.labels[rows], 10 if len(self.patients) >= 150 else 5
        whole = target.measure(rule, scores, labels) | target.measure_whole(rule, scores, labels, bins)
        return {None: whole} | {
            level: target.measure(rule, scores[inside], labels[inside])
            for level, members in self._levels.items()
            if (inside := members[rows]).any()
        }

    def findings(
        self, draws: Sequence[Evaluation], exact: Evaluation | None = None, share: float = 1.0
    ) -> MeasuredEvidence:
        """A frozen model's figures are `exact`. Its draws may be of only a `share` of the patients."""

        def of(level: Level | None, rows: IntArray) -> tuple[Figures, dict[str, dict[str, Curve]]]:
            patients = self.patients.among(rows)
            seen = [each[level] for each in draws if level in each]
            spread = {key: np.array([each[key] for each in seen], float) for key in (seen[0] if seen else ())}
            centre = exact[level] if exact else {key: _typical(key, each) for key, each in spread.items()}
            if spread and not exact:
                for key, (value, each) in self.target.from_left_out(spread, self.labels[rows]).items():
                    centre[key], spread[key] = value, each
            if share < 1:  # made to vary as draws of all would: the m out of n bootstrap
                spread = {
                    key: centre[key] + math.sqrt(share) * (each - defined_mean(each))
                    for key, each in spread.items()
                }
            curves: dict[str, dict[str, Curve]] = {}
            for key in spread:
                if isinstance(key, tuple):
                    curves.setdefault(key[0], {})[key[1]] = _curve(centre[key], spread[key])
            values = {key: float(centre[key]) for key in spread if isinstance(key, str)}
            values = {key: value for key, value in values.items() if math.isfinite(value)}
            least = self.target.least_intervals(values, patients)
            metrics = {
                key: enclosing(value, percentiles(spread[key]), least.get(key, value))
                for key, value in values.items()
            }
            return Figures.of(patients, metrics), curves

        subgroups: dict[str, dict[str, Figures]] = {column: {} for column in self.subgroups}
        for (column, level), members in self._levels.items():
            subgroups[column][level] = of((column, level), np.flatnonzero(members))[0]
        overall, curves = of(None, np.arange(len(self.labels)))
        return MeasuredEvidence(overall, subgroups, curves)

    @cached_property
    def _levels(self) -> dict[Level, BoolArray]:
        return {
            (column, str(level)): values == level
            for column, values in self.subgroups.items()
            for level in np.unique(values)
        }


def corrected(
    target: MeasuredTarget, choice: ModelChoice, decision: Decision, subgroups: Mapping[str, StrArray]
) -> tuple[MeasuredEvidence, list[LeaderboardRow]]:
    """Each draw chooses its own winner, calibration and rule, and is scored on the patients that it left out.

    The draws take the repeats in turn.
    """
    labels, patients, headline = choice.scores.labels, choice.patients, target.figures.headline
    evaluator, evaluated = DrawMeasurer(target, labels, patients, subgroups), []
    for draw, counts in enumerate(choice.counts[: evaluator.affordable_draws]):
        repeats, (rows, groups) = choice.raw_in(draw), copies(patients, counts)
        raw, left_out = repeats[draw % len(repeats)], patients.rows_of(np.flatnonzero(counts == 0))
        calibration, rule = target.fit(raw[None, rows], labels[rows], groups, decision)
        evaluated.append(evaluator.evaluate(rule, calibration.apply(raw[left_out]), left_out))
    findings = evaluator.findings(evaluated)
    if not target.criterion_ranks:  # the calibration changes it, and the headline is of what ships
        judged = np.array([each[None][headline] for each in evaluated])
        return findings, choice.leaderboard((findings.overall.metrics[headline].value, judged))
    findings.overall.metrics[headline] = choice.corrected
    return findings, choice.leaderboard()


def frozen(
    target: MeasuredTarget,
    rule: Any,
    scores: FloatArray,
    labels: Labels,
    groups: IntArray,
    subgroups: Mapping[str, StrArray],
    seed: int,
    is_hurried: bool = False,
) -> MeasuredEvidence:
    """Patients are not drawn within strata: their mix is part of what is measured, as in a mean error."""
    patients, rng = target.patients(labels, groups), np.random.default_rng(seed)
    evaluator, count = DrawMeasurer(target, labels, patients, subgroups), len(patients)
    draws, size = evaluator.affordable_draws, count
    if is_hurried:
        rarest = patients.per_class[patients.per_class > 0].min()
        share = max(_SAMPLES_DRAWN / len(labels), _FEWEST_DRAWN / rarest)
        draws, size = _HURRIED_DRAWS, min(count, math.ceil(count * share))
    drawn_rows = (patients.rows_of(rng.integers(count, size=size)) for _ in range(draws))
    evaluated = [evaluator.evaluate(rule, scores[rows], rows) for rows in drawn_rows]
    return evaluator.findings(
        evaluated, evaluator.evaluate(rule, scores, np.arange(len(labels))), size / count
    )


def changes(
    target: MeasuredTarget, rules: list[Any], scores: list[FloatArray], labels: Labels, groups: IntArray
) -> dict[str, Estimate]:
    """The first version's figures less the second's, on the same patients. Undefined ones are left out."""
    patients, keys, rng = (
        target.patients(labels, groups),
        target.compared_keys(),
        np.random.default_rng(0),
    )

    def change(rows: IntArray) -> list[float]:
        first, second = (
            target.measure(rule, own[rows], labels[rows]) for rule, own in zip(rules, scores, strict=True)
        )
        return [first[key] - second[key] for key in keys]

    count = len(patients)
    draws = [change(patients.rows_of(rng.integers(count, size=count))) for _ in range(_PAIRED_DRAWS)]
    found = zip(keys, change(np.arange(len(labels))), percentiles(np.array(draws)).T, strict=True)
    return {key: enclosing(value, ends) for key, value, ends in found if math.isfinite(value)}


def status_shares(rule: DecisionRule, observed: Observed) -> dict[str, float]:
    unfamiliar = np.flatnonzero(observed.unfamiliar).tolist()
    return Statuses.count(rule, observed.scores, unfamiliar, None, observed.groups).metrics()


def binned(predicted: FloatArray, observed: Any, bins: int) -> FloatArray:
    """A calibration curve: the means of both in bins of equal size, which part no ties."""
    places = np.searchsorted(np.sort(predicted), predicted) * bins // len(predicted)
    totals = [np.bincount(places, each, bins) for each in (predicted, observed)]
    return ratio(totals, np.bincount(places, minlength=bins))


def _typical(key: Any, draws: FloatArray) -> Any:
    if isinstance(key, str) and "calibration_" in key:  # a few small draws give wild values
        defined = draws[np.isfinite(draws)]
        return np.median(defined) if len(defined) else np.nan
    return defined_mean(draws)


def _curve(centre: FloatArray, draws: FloatArray) -> Curve:
    (x, y), (low, high) = centre, percentiles(draws[:, 1])
    points = np.array([x, y, np.fmin(low, y), np.fmax(high, y)])
    return Curve(*points[:, np.isfinite(points).all(axis=0)].tolist())
