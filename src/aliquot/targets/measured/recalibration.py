"""A new calibration and rule from outcomes, and what they gain on patients who had no part in them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from aliquot.evidence.intervals import defined_mean, enclosing, percentiles
from aliquot.evidence.scores import Labels
from aliquot.targets.line_adjustment import LineAdjustment
from aliquot.targets.measured.estimates import DrawMeasurer, copies, status_shares
from aliquot.targets.measured.target import MeasuredTarget
from aliquot.targets.recalibration import Metrics, Observed, ProposedRule
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.drift import Reference
from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    from aliquot.study.settings import Decision

FEWEST_IN_ALL, _DRAWS = 20, 200


class Revision(NamedTuple):
    adjustment: Any
    rule: Any
    changes: list[str]  # as sentences; none, if the data support none


class MeasuredRecalibrator:
    adjustments: ClassVar[type[LineAdjustment]] = LineAdjustment

    def __init__(self, target: MeasuredTarget) -> None:
        self._target = target

    def refit(
        self, rule: Any, scores: FloatArray, labels: Labels, groups: IntArray, decision: "Decision"
    ) -> Revision:
        """All that is chosen on the new patients, who are numbered from 0. Each draw chooses it again."""
        raise NotImplementedError

    def require_enough(self, observed: Observed) -> None:
        if (count := len(np.unique(observed.groups))) < FEWEST_IN_ALL:
            raise InputError(
                f"Too few cases to recalibrate on: {count} new patients, where it takes {FEWEST_IN_ALL}. "
                "Wait for more outcomes."
            )
        if observed.is_selected:
            raise InputError(
                "Outcomes are known more often after one call than after another, which would bias the new "
                "rule. Give a file of consecutive patients."
            )

    def adjustment(self, fields: Mapping[str, Any] | None) -> LineAdjustment:
        kind = self.adjustments
        return msgspec.convert(fields, kind) if fields else kind.none(self._target.output.width)

    def from_outcomes(
        self, rule: Any, promised: Metrics, observed: Observed, decision: "Decision", seed: int
    ) -> ProposedRule:
        self.require_enough(observed)
        target, scores, labels = self._target, observed.scores, observed.labels
        patients, rng = target.patients(labels, observed.groups), np.random.default_rng(seed)
        evaluator, evaluated, parents = DrawMeasurer(target, labels, patients, {}), [], []
        for counts in rng.multinomial(len(patients), np.full(len(patients), 1 / len(patients)), _DRAWS):
            (rows, groups), left_out = copies(patients, counts), patients.rows_of(np.flatnonzero(counts == 0))
            if len(left_out):
                adjustment, own, _ = self.refit(rule, scores[rows], labels[rows], groups, decision)
                evaluated.append(evaluator.evaluate(own, adjustment.apply(scores[left_out]), left_out))
                parents.append(target.measure(rule, scores[left_out], labels[left_out]))
        gains = {}
        for key in parents[0]:
            draws = np.array([own[None][key] - old[key] for own, old in zip(evaluated, parents, strict=True)])
            if np.isfinite(gain := defined_mean(draws)):
                gains[key] = enclosing(gain, percentiles(draws))
        adjustment, new, changes = self.refit(rule, scores, labels, patients.groups, decision)
        statuses = status_shares(new, observed._replace(scores=adjustment.apply(scores)))
        basis = (
            f"On the {len(patients):,} patients that it was recalibrated on: each of {_DRAWS} draws "
            "recalibrated again and was judged on the patients that it left out, with 95% intervals."
        )
        metrics = evaluator.findings(evaluated).flat() | statuses
        return ProposedRule(adjustment, new, changes, [], metrics, basis, gains)

    def from_prevalence(
        self, rule: Any, promised: Metrics, card: str, prevalence: float, unit: str
    ) -> ProposedRule:
        raise InputError(
            f"A prevalence is for a model of two classes, and this one {self._target.purpose}. "
            "Give labelled patients."
        )

    def reference(self, reference: Reference, adjustment: Any, scores: FloatArray | None) -> Reference:
        """For an adjustment that moves each column by itself."""
        inputs = len(reference.watched)
        moved = adjustment.apply(np.array(reference.edges[inputs:]).T).T.tolist()
        return msgspec.structs.replace(reference, edges=reference.edges[:inputs] + moved)
