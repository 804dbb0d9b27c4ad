"""A new calibration, threshold and cut-offs for a model of classes, and what they gain out of sample."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from aliquot.evidence.intervals import Estimate, enclosing, flat, percentiles, wilson
from aliquot.evidence.patients import Patients
from aliquot.targets.classes.adjustment import OddsAdjustment
from aliquot.targets.classes.frozen import class_rates, frozen_performance
from aliquot.targets.classes.output import scored_classes
from aliquot.targets.classes.paired import DRAWS, FrozenScores, paired_changes
from aliquot.targets.classes.performance import predictive_values
from aliquot.targets.classes.rule import conformal_cutoff, find_threshold
from aliquot.targets.recalibration import Metrics, Observed, ProposedRule
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.drift import Reference
from aliquot_scorer.errors import InputError
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.targets.classes import ClassRule, predicted_classes, uncertain
from aliquot_scorer.units import PATIENT, SAMPLE

if TYPE_CHECKING:
    from aliquot.study.settings import Decision

FEWEST_IN_ALL, FOLDS = 20, 10
_ENDS = ("", "_low", "_high")
_OF_RANKING = "auc|auc_naive"
_OF_CALLS = f"{_OF_RANKING}|sensitivity|specificity|balanced_accuracy|least_coverage"


class Refit(NamedTuple):
    adjustment: OddsAdjustment
    rule: ClassRule
    has_new_threshold: bool = False
    has_new_cutoffs: bool = False


@dataclass(frozen=True)
class Procedure:
    """All that is chosen on the new patients, so that each fold can choose it again."""

    rule: ClassRule
    promised: Metrics
    decision: "Decision"
    keeps_calls: bool = False

    def fit(self, scores: FloatArray, patients: Patients) -> Refit:
        """The threshold and cut-offs move along with the calibration, unless what they give has fallen."""
        adjustment = OddsAdjustment.supported_by(scores, patients)
        if self.keeps_calls:
            return Refit(adjustment, adjustment.with_same_calls(self.rule))
        new, labels, is_binary = adjustment.apply(scores), patients.labels, patients.width == 2
        kept = adjustment.with_same_calls(self.rule) if is_binary else self.rule
        threshold, cutoffs = kept.threshold, kept.cutoffs
        if is_binary and not isinstance(self.decision.threshold, str):
            threshold = (
                self.rule.threshold if adjustment.is_none else self.decision.threshold
            )  # a stated risk
        elif is_binary:
            rates = [self.promised.get(key, 0) for key in ("specificity", "sensitivity")]
            if _falls_short(predicted_classes(scores, self.rule.threshold) == labels, rates, patients):
                threshold = self._new_threshold(new[:, 1], labels == 1)
        covered = (scores >= self.rule.cutoffs)[np.arange(len(labels)), labels]
        if (
            threshold != kept.threshold
            or not (is_binary or adjustment.is_none)
            or _falls_short(covered, [self.decision.coverage] * patients.width, patients)
        ):
            cutoffs = tuple(
                conformal_cutoff(
                    new[labels == own, own], patients.shares[labels == own], self.decision.coverage
                )
                for own in range(patients.width)
            )
        rule = ClassRule(self.rule.classes, threshold, cutoffs)
        return Refit(adjustment, rule, threshold != kept.threshold, cutoffs != kept.cutoffs)

    def _new_threshold(self, risks: FloatArray, is_case: BoolArray) -> float:
        # For calibrated risks Youden's index peaks at their mean, which few patients give far more surely.
        if self.decision.threshold == "youden":
            return float(risks.mean())
        return find_threshold(risks, is_case, self.decision)


class ClassRecalibrator:
    def __init__(self, classes: tuple[str, ...]) -> None:
        self._classes = classes

    def adjustment(self, fields: Mapping[str, Any] | None) -> OddsAdjustment:
        return msgspec.convert(fields, OddsAdjustment) if fields else OddsAdjustment.none(len(self._classes))

    def from_outcomes(
        self, rule: ClassRule, promised: Metrics, observed: Observed, decision: "Decision", seed: int
    ) -> ProposedRule:
        scores, labels = observed.scores, observed.labels
        patients = Patients.of(labels, observed.groups, len(self._classes))
        self.require_enough(patients, observed.is_selected)
        procedure = Procedure(rule, promised, decision, observed.is_selected)
        refit = procedure.fit(scores, patients)
        held_out, thresholds, is_uncertain = _cross_fitted(procedure, scores, patients, seed)
        gains = {"brier": _brier_change(held_out, scores, patients, seed)}
        limits = self._never_ruled_out(refit)
        if observed.is_selected:
            metrics = _holding(promised, _OF_CALLS, "samples", "patients")
            basis = "The calls are those of the version that it was made from, and so are these figures."
            limits.append(
                "Outcomes were known more often after one call than after another. That leaves the "
                "calibration sound if only the answer decided the follow-up, but biases the rates, so the "
                "calls were kept."
            )
        else:
            # Each fold has a scale of its own, but of two classes all of them rank as the parent does.
            own, parents = FrozenScores(held_out, thresholds), FrozenScores(scores, rule.threshold)
            gains |= paired_changes(own, parents, labels, patients.groups, self._classes)
            metrics = self._figures(own, patients, seed)
            if rule.threshold is not None:
                gains["auc"] = Estimate(0.0, 0.0, 0.0)
                ranking = self._figures(parents, patients, seed)
                metrics |= _holding(ranking, "auc|average_precision")
            shares = {"uncertain": is_uncertain & ~observed.unfamiliar, "unfamiliar": observed.unfamiliar}
            for status, rows in shares.items():
                metrics |= flat({status: enclosing(rows.mean(), wilson(rows.mean(), len(patients)))})
            basis = (
                f"On the {len(patients):,} patients that it was recalibrated on, each answered by a "
                f"recalibration on the others ({FOLDS} folds), with 95% intervals."
            )
        if rule.threshold is not None:
            metrics |= {"threshold": refit.rule.threshold}
            if not refit.adjustment.is_none:
                metrics["prevalence"] = float(labels.mean())
            elif "prevalence" in promised:
                metrics["prevalence"] = promised["prevalence"]
            if observed.is_selected:  # those with an outcome are not the site's mix
                metrics.pop("prevalence", None)
        return ProposedRule(refit.adjustment, refit.rule, self._changes(refit), limits, metrics, basis, gains)

    def from_prevalence(
        self, rule: ClassRule, promised: Metrics, card: str, prevalence: float, unit: str = SAMPLE
    ) -> ProposedRule:
        if rule.threshold is None:
            raise InputError(
                f"One prevalence does not describe {len(self._classes)} classes. Give labelled patients."
            )
        assumed = promised.get("prevalence") or _stated_prevalence(card, unit)
        adjustment = OddsAdjustment.between(assumed, prevalence)
        moved = adjustment.with_same_calls(rule)
        metrics = _holding(promised, _OF_CALLS, "samples", "patients")
        for end in _ENDS:  # both rise with both rates
            found, cleared = (np.array(promised[f"{rate}{end}"]) for rate in ("sensitivity", "specificity"))
            values = zip(("ppv", "npv"), predictive_values(found, cleared, prevalence), strict=True)
            metrics |= {f"{key}{end}": float(value) for key, value in values if np.isfinite(value)}
        change = (
            f"The probabilities assume a prevalence of {prevalence:.3g}, in place of {assumed:.3g}. The "
            "threshold and the cut-offs move along, so every call and status stays."
        )
        return ProposedRule(
            adjustment,
            moved,
            [] if np.isclose(assumed, prevalence, rtol=1e-9, atol=0) else [change],
            ["No outcome has tested these probabilities. They hold if only the share of cases differs."],
            metrics | {"threshold": moved.threshold, "prevalence": prevalence},
            "The calls are those of the version that it was made from, and so are these figures. The "
            "predictive values follow from them and the stated prevalence.",
            {},
        )

    def reference(
        self, reference: Reference, adjustment: OddsAdjustment, scores: FloatArray | None
    ) -> Reference:
        inputs, width = len(reference.watched), len(self._classes)
        edges, counts = reference.edges[inputs:], reference.counts[inputs:]
        if width == 2:
            edges = [[adjustment.moved(edge, column) for edge in own] for column, own in enumerate(edges)]
        elif scores is not None and not adjustment.is_none:  # no edge can be moved, so the new patients count
            bare = msgspec.structs.replace(reference, watched=[], edges=edges, counts=counts)
            shares = bare.binned(adjustment.apply(scores)).cumsum(axis=1) / len(scores)
            counts = np.diff(np.rint(shares * sum(counts[0])).astype(int), prepend=0).tolist()
        edges, counts = reference.edges[:inputs] + edges, reference.counts[:inputs] + counts
        return msgspec.structs.replace(reference, edges=edges, counts=counts)

    def require_enough(self, patients: Patients, is_selected: bool = False) -> None:
        counts = dict(zip(self._classes, patients.per_class.astype(int).tolist(), strict=True))
        if len(patients) < FEWEST_IN_ALL or min(counts.values()) < FEWEST_PATIENTS:
            found = ", ".join(f"{count} of {name!r}" for name, count in counts.items())
            raise InputError(
                f"Too few cases to recalibrate on: {len(patients)} new patients ({found}), where it takes "
                f"{FEWEST_IN_ALL}, and {FEWEST_PATIENTS} of each class. Wait for more outcomes or, if only "
                "the share of cases differs, state it with --prevalence."
            )
        if is_selected and len(counts) > 2:
            raise InputError(
                "Outcomes are known more often after one call than after another, which would bias the new "
                "cut-offs. Give a file of consecutive patients."
            )

    def _figures(self, own: FrozenScores, patients: Patients, seed: int) -> Metrics:
        performance = frozen_performance(*own, patients, self._classes, seed)
        metrics: Metrics = {"samples": performance.samples, "patients": performance.patients}
        return metrics | flat(performance.metrics) | class_rates(performance)

    def _changes(self, refit: Refit) -> list[str]:
        adjustment, changes = refit.adjustment, []
        if not adjustment.is_none:
            changes.append(adjustment.in_words(self._classes))
        if refit.has_new_threshold:
            changes.append(f"The threshold is set anew, at {refit.rule.threshold:.3g}, so some calls change.")
        if refit.has_new_cutoffs:
            changes.append("The cut-offs for the status “uncertain” are set anew.")
        if changes and refit.rule.threshold is not None and not refit.has_new_threshold:
            changes.append(f"Every call stays, at a threshold that is now {refit.rule.threshold:.3g}.")
        return changes

    def _never_ruled_out(self, refit: Refit) -> list[str]:
        return [
            f"There are too few patients of {name!r} to rule it out, so every other call is “uncertain”. "
            "Recalibrate again when there are more."
            for name, cutoff in zip(self._classes, refit.rule.cutoffs, strict=True)
            if cutoff == 0 and refit.has_new_cutoffs
        ]


def _falls_short(is_met: BoolArray, promised: list[float], patients: Patients) -> bool:
    """Whether some class's share is surely below its promise."""
    shares = np.bincount(patients.labels, is_met * patients.shares, patients.width) / patients.per_class
    return bool((wilson(shares, patients.per_class)[1] < promised).any())


def _cross_fitted(
    procedure: Procedure, scores: FloatArray, patients: Patients, seed: int
) -> tuple[FloatArray, FloatArray | None, BoolArray]:
    """Each sample's probabilities, threshold and doubt, by a recalibration that never saw its patient."""
    held_out, thresholds = np.empty_like(scores), np.empty(len(scores))
    is_uncertain, folds = np.empty(len(scores), dtype=bool), _dealt(patients, seed)
    for fold in range(FOLDS):
        train, test = np.flatnonzero(folds != fold), folds == fold
        adjustment, rule, *_ = procedure.fit(scores[train], patients.among(train))
        held_out[test], thresholds[test] = adjustment.apply(scores[test]), rule.threshold or 0
        is_uncertain[test] = uncertain(held_out[test], rule.threshold, rule.cutoffs)
    return held_out, thresholds if patients.width == 2 else None, is_uncertain


def _dealt(patients: Patients, seed: int) -> IntArray:
    """Each sample's fold. Patients are dealt class by class, so no fold takes all of one."""
    order = np.lexsort((np.random.default_rng(seed).random(len(patients)), patients.rarest_class))
    return (np.argsort(order) % FOLDS)[patients.groups]


def _brier_change(new: FloatArray, old: FloatArray, patients: Patients, seed: int) -> Estimate:
    truth = np.eye(patients.width)[patients.labels]
    changes = ((new - truth) ** 2 - (old - truth) ** 2)[:, scored_classes(patients.width)].mean(axis=1)
    totals, counts = np.bincount(patients.groups, changes), patients.bootstrap(DRAWS, seed, leave_out=False)
    return enclosing(changes.mean(), percentiles((counts @ totals) / (counts @ patients.sizes)))


def _holding(metrics: Metrics, figures: str, *others: str) -> Metrics:
    """These figures, also of an external cohort."""
    pattern = re.compile(f"(external_.+(?<!_patient)_)?({figures})(_low|_high)?")
    return {key: value for key, value in metrics.items() if key in others or pattern.fullmatch(key)}


def _stated_prevalence(card: str, unit: str) -> float:
    """Of a trained version, only the card says how many patients and samples it had of each class."""
    table = card.partition("| Class | Patients | Samples |\n")[2].partition("\n\n")[0]
    rows = re.findall(r"\| ([\d,]+) \| ([\d,]+) \|$", table, re.MULTILINE)
    counts = [int(row[unit == SAMPLE].replace(",", "")) for row in rows]
    if len(counts) != 2 or unit not in (SAMPLE, PATIENT):
        raise InputError(
            "This version does not say what prevalence its probabilities assume. Give labelled patients or, "
            "if it is a recalibration, name its parent with --version."
        )
    return counts[1] / sum(counts)
