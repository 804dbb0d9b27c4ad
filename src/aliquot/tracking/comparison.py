"""The evidence on whether one version is worse than another, and the rule that reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aliquot.cohort.build import score_external
from aliquot.cohort.cohort import Cohort
from aliquot.evidence.intervals import Estimate
from aliquot.study.settings import Gates
from aliquot.targets import target_of
from aliquot.targets.base import GateFigures, Target
from aliquot.tracking.lineage import EXTERNALS_TAG, SAMPLES_TAG, external_hashes, samples_hash
from aliquot.tracking.registry import Registry, Version
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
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

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._scorers: dict[str, Scorer] = {}
        self._cohorts: dict[tuple[str, str], tuple[Cohort, FloatArray]] = {}

    def scorer(self, version: Version) -> Scorer:
        if version.number not in self._scorers:
            self._scorers[version.number] = self._registry.scorer(version.number)
        return self._scorers[version.number]

    def target(self, version: Version) -> Target:
        return target_of(self.scorer(version).rule)

    def compare(self, version: Version, other: Version) -> list[Comparison]:
        """On each cohort that is new to both and, unless one of those decides, by their own estimates."""
        target, others = self.target(version), self.target(other)
        if target != others:
            raise InputError(f"It {target.purpose}, and version {other.number} {others.purpose}.")
        comparisons, unread = [], ""
        for name in self._held_out(version, other):
            try:
                comparisons.append(self._paired(name, version, other))
            except InputError:
                unread += f"; one of them cannot read {name!r}"
        if any(each.is_decisive for each in comparisons):
            return comparisons
        basis = (
            "by their own cross-validated estimates and not paired, as no external cohort with "
            f"{FEWEST_PATIENTS} patients of each class is known to be new to both{unread}"
        )
        metrics = (self._registry.metrics(each.number) for each in (version, other))
        return [*comparisons, _unpaired(basis, target, *metrics)]

    def _held_out(self, *versions: Version) -> list[str]:
        """The external cohorts that were checked, then or now, against each version's training patients."""
        return [
            name
            for name, content in self._externals.items()
            if all(
                content in version.tags.get(EXTERNALS_TAG, "")
                or version.tags.get(SAMPLES_TAG, "") == self._present_samples
                for version in versions
            )
        ]

    @cached_property
    def _externals(self) -> dict[str, str]:
        return external_hashes(self._registry.study)

    @cached_property
    def _present_samples(self) -> str | None:
        study = self._registry.study
        return samples_hash(study) if study.cohort.is_dir() else None

    def _paired(self, name: str, *versions: Version) -> Comparison:
        """On the samples that both read."""
        cohorts, outputs = zip(*(self._scored(name, version) for version in versions), strict=True)
        keys = [np.char.add(np.char.mod("%d ", cohort.rows), cohort.ids) for cohort in cohorts]
        _, *shared = np.intersect1d(keys[0], keys[1], return_indices=True)
        if not len(shared[0]):
            raise InputError(f"No sample of {name!r} is read by both.")
        scorers, target = list(map(self.scorer, versions)), cohorts[0].target
        scores = [own[rows] for own, rows in zip(outputs, shared, strict=True)]
        labels, groups = cohorts[0].labels[shared[0]], cohorts[0].groups[shared[0]]
        changes, is_one_model = target.paired([scorer.rule for scorer in scorers], scores, labels, groups)
        is_decisive = target.fewest_patients(labels, groups) >= FEWEST_PATIENTS
        basis = f"on the external cohort {name!r}, paired"
        return Comparison(basis, changes, target.figures, is_decisive, is_one_model)

    def _scored(self, name: str, version: Version) -> tuple[Cohort, FloatArray]:
        if (key := (name, version.number)) not in self._cohorts:
            self._cohorts[key] = score_external(self._registry.study, name, self.scorer(version))
        return self._cohorts[key]


def _unpaired(basis: str, target: Target, own: dict[str, Any], other: dict[str, Any]) -> Comparison:
    keys = target.compared_keys()
    known = [key for key in keys if key in own and key in other]
    if known != keys:
        basis += "; one of them does not record each class's rates"
    changes = {key: Estimate(own[key] - other[key], np.nan, np.nan) for key in known}
    return Comparison(basis, changes, target.figures)
