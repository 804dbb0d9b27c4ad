"""The evidence on whether one version is worse than another, and the rule that reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aliquot.cohort.answers import LabelledAnswers, answering_rule, new_to_all
from aliquot.cohort.build import read_external, unit_of
from aliquot.cohort.members import Members, Naming
from aliquot.evidence.intervals import Estimate
from aliquot.evidence.unit_findings import OF_SAMPLES
from aliquot.study.settings import Gates
from aliquot.targets import target_of
from aliquot.targets.base import GateFigures, Target
from aliquot.tracking.descent import descent_of, is_parent, trained_result
from aliquot.tracking.ledger_answers import LedgerAnswers
from aliquot.tracking.lineage import EXTERNALS_TAG, external_hashes
from aliquot.tracking.members import members_of
from aliquot.tracking.registry import Registry, Version
from aliquot_scorer.errors import InputError
from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.ledger.store import Location
from aliquot_scorer.scorer import Scorer

HEADLINE_MARGIN, RATE_MARGIN = 0.02, 0.10
FEWEST_PATIENTS = 10  # of each stratum, for new data to decide alone
_ROUNDING = 1e-9  # so that a fall of exactly the margin is within it


@dataclass(frozen=True)
class Comparison:
    """One version's figures less another's, by the keys of `metrics.json`."""

    basis: str  # what they were compared on, in words
    changes: Mapping[str, Estimate]  # without pairing, the ends are NaN
    figures: GateFigures
    is_decisive: bool = False  # paired, on enough patients of each class who are new to both
    is_one_model: bool = False  # there, only the calibration or the threshold differs

    def losses(self, gates: Gates, may_trade: bool) -> list[str]:
        """The figures that fell too far. With `may_trade`, their balance stands for the rates."""
        return [key for key, change in self.changes.items() if self._is_lost(key, change, gates, may_trade)]

    def _is_lost(self, key: str, change: Estimate, gates: Gates, may_trade: bool) -> bool:
        if key == self.figures.headline:
            chosen, usual = gates.tolerance, HEADLINE_MARGIN
        elif (key == self.figures.balance) != may_trade:
            return False
        else:
            chosen, usual = gates.rate_tolerance, RATE_MARGIN
            if chosen is None and (gates.tolerance or 0) > RATE_MARGIN:
                chosen = gates.tolerance  # an AUC cannot fall that far and leave the rates as they were
            if may_trade and self.is_one_model:
                chosen, usual = None, HEADLINE_MARGIN
        if chosen is not None:  # a loss that the study has accepted, however surely it is shown
            return change.value < -chosen - _ROUNDING
        return change.value < -usual - _ROUNDING or change.high < -_ROUNDING


class Comparer:
    """Compares a registry's versions. Each is loaded once, and reads each cohort once."""

    def __init__(self, registry: Registry, ledger: Location | None = None) -> None:
        self._registry, self._location = registry, ledger
        self._scorers: dict[str, Scorer] = {}
        self._members: dict[str, Members | None] = {}
        self._answers: dict[tuple[str | None, str, float], LabelledAnswers | None] = {}

    def scorer(self, version: Version) -> Scorer:
        if version.number not in self._scorers:
            self._scorers[version.number] = self._registry.scorer(version.number)
        return self._scorers[version.number]

    def target(self, version: Version) -> Target:
        return target_of(self.scorer(version).rule)

    def compare(self, version: Version, other: Version) -> list[Comparison]:
        """On the patients that are new to both and, unless those decide, by their own estimates."""
        target, others = self.target(version), self.target(other)
        if target != others:
            raise InputError(f"It {target.purpose}, and version {other.number} {others.purpose}.")
        comparisons, unused = [], ""
        for name in (*self._externals, None):
            try:
                comparisons += self._paired(name, version, other)
            except _Unusable as cause:
                unused += f"; {cause}"
        if any(each.is_decisive for each in comparisons):
            return comparisons
        if is_parent(other, version) or is_parent(version, other):
            return [*comparisons, self._as_recalibrated(version, other)]
        enough = f"{FEWEST_PATIENTS} patients of each class" if target.has_classes else "enough patients"
        basis = (
            "by their own cross-validated estimates and not paired, as no external cohort with "
            f"{enough} is known to be new to both, and the ledger has too "
            f"few that both have answered{unused}"
        )
        figures = [self._validated(version), self._validated(other)]
        if unit_of(self.scorer(version)) != unit_of(self.scorer(other)):  # pooling alone lifts an AUC
            basis, figures = f"{basis}; per sample, which both answer for", list(map(_of_samples, figures))
        return [*comparisons, _unpaired(basis, target, *figures)]

    def _paired(self, name: str | None, *versions: Version) -> list[Comparison]:
        """On an external cohort, or without a name on the ledger. Nothing, if no patient is new to both."""
        descents = [] if name else [descent_of(self._registry, version) for version in versions]
        since = max((each.since for each in descents if each and each.since), default=-np.inf)
        answers = [each for version in versions if (each := self._answered(name, version, since))]
        if len(answers) < len(versions):
            return []
        if any(each.is_selected for each in answers):
            raise _Unusable("the ledger's outcomes are known more often after one call than after another")
        if len({unit_of(self.scorer(version)) for version in versions}) > 1:
            raise _Unusable("they answer for different units")
        (own, others), set_aside = new_to_all(answers)
        if not len(own.keys):
            return []
        target, rules = self.target(versions[0]), [answering_rule(self.scorer(each)) for each in versions]
        changes, is_one_model = target.paired(rules, [own.scores, others.scores], own.labels, own.groups)
        is_decisive = target.fewest_patients(own.labels, own.groups) >= FEWEST_PATIENTS
        is_one_model |= trained_result(versions[0]) == trained_result(versions[1])
        if not is_decisive and (name is None or (is_one_model and len(set_aside.keys))):
            return []  # the first few outcomes, or what a recalibration left, are too few to fail on
        place = f"the external cohort {name!r}" if name else f"{own.patient_count:,} patients of the ledger"
        without = f" (without {set_aside.patient_count:,} that either has learnt from)" * bool(
            len(set_aside.keys)
        )
        return [
            Comparison(f"on {place}, paired{without}", changes, target.figures, is_decisive, is_one_model)
        ]

    def _answered(self, name: str | None, version: Version, since: float) -> LabelledAnswers | None:
        if (key := (name, version.number, since)) not in self._answers:
            self._answers[key] = self._of_external(name, version) if name else self._of_ledger(version, since)
        return self._answers[key]

    def _of_external(self, name: str, version: Version) -> LabelledAnswers | None:
        study, scorer, members = self._registry.study, self.scorer(version), self._members_of(version)
        # Ingest refuses an external cohort that has patients of training, so one that it saw has none.
        if not members and self._externals[name] not in version.tags.get(EXTERNALS_TAG, ""):
            return None
        try:
            cohort = read_external(study, name, scorer.preparation, self.target(version), unit_of(scorer))
        except InputError:
            raise _Unusable(f"one of them cannot read {name!r}") from None
        return LabelledAnswers.of_cohort(cohort, scorer, Naming.of(study.settings.data), members)

    def _of_ledger(self, version: Version, since: float) -> LabelledAnswers | None:
        if self._ledger is None:
            return None
        if not (members := self._members_of(version)):
            raise _Unusable(f"nothing says who version {version.number} has learnt from")
        return self._ledger.of(version, members, since)

    def _members_of(self, version: Version) -> Members | None:
        if version.number not in self._members:
            self._members[version.number] = members_of(self._registry, version)
        return self._members[version.number]

    def _as_recalibrated(self, version: Version, other: Version) -> Comparison:
        is_child = is_parent(other, version)
        descent = descent_of(self._registry, version if is_child else other)
        assert descent
        target, none = self.target(version), Estimate(0.0, 0.0, 0.0)
        changes = {key: descent.gains.get(key, none) for key in target.compared_keys()}
        if not is_child:
            changes = {key: Estimate(-each.value, -each.high, -each.low) for key, each in changes.items()}
        basis = (
            f"on the {descent.source} that the recalibration was fitted on, out of sample and paired"
            if target.figures.headline in descent.gains
            else "with the same model and the same calls"
        )
        return Comparison(basis, changes, target.figures, is_decisive=True, is_one_model=True)

    def _validated(self, version: Version) -> dict[str, Any]:
        """A recalibration's own figures are of other patients, so its model's stand in for them."""
        descent = descent_of(self._registry, version)
        return descent.validated if descent else self._registry.metrics(version.number)

    @cached_property
    def _externals(self) -> dict[str, str]:
        return external_hashes(self._registry.study)

    @cached_property
    def _ledger(self) -> LedgerAnswers | None:
        if self._location is None:
            return None
        with self._location.open(create=False) as ledger:
            if not ledger.outcomes(self._registry.name):
                return None
            return LedgerAnswers(self._registry, cases(ledger, self._registry.name), self.scorer)


class _Unusable(Exception):
    """Why a cohort cannot pair two versions."""


def _of_samples(metrics: dict[str, Any]) -> dict[str, Any]:
    own = {
        key.removeprefix(OF_SAMPLES): value for key, value in metrics.items() if key.startswith(OF_SAMPLES)
    }
    return metrics | own


def _unpaired(basis: str, target: Target, own: dict[str, Any], other: dict[str, Any]) -> Comparison:
    keys = target.compared_keys()
    known = [key for key in keys if key in own and key in other]
    if known != keys:
        basis += "; one of them does not record each class's rates"
    changes = {key: Estimate(own[key] - other[key], np.nan, np.nan) for key in known}
    return Comparison(basis, changes, target.figures)
