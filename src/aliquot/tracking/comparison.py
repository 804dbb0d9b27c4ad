"""The evidence on whether one version is worse than another, and the rule that judges it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aliquot.cohort.build import read_external
from aliquot.cohort.cohort import Cohort
from aliquot.evidence.intervals import Estimate
from aliquot.evidence.patients import Patients
from aliquot.study.settings import Gates
from aliquot.targets.classes.assessment import class_key
from aliquot.targets.classes.paired import FrozenScores, paired_changes, rank_alike
from aliquot.tracking.lineage import EXTERNALS_TAG, SAMPLES_TAG, external_hashes, samples_hash
from aliquot.tracking.registry import Registry, Version
from aliquot_scorer.errors import InputError
from aliquot_scorer.scorer import Scorer

AUC_MARGIN, RATE_MARGIN = 0.02, 0.10
FEWEST_PATIENTS = 10  # of each class, for new data to decide alone
_ROUNDING = 1e-9  # so that a fall of exactly the margin is within it


@dataclass(frozen=True)
class Comparison:
    """One version's figures less another's, by the keys of `metrics.json`."""

    basis: str  # what they were compared on, in words
    changes: Mapping[str, Estimate]  # without pairing, the ends are NaN
    is_decisive: bool = False  # paired, on enough patients of each class who are new to both
    is_one_model: bool = False  # there, only the calibration or the threshold differs

    def losses(self, gates: Gates, may_trade: bool) -> list[str]:
        """The figures that fell too far. With `may_trade`, balanced accuracy stands for the rates."""
        return [key for key, change in self.changes.items() if self._is_lost(key, change, gates, may_trade)]

    def _is_lost(self, key: str, change: Estimate, gates: Gates, may_trade: bool) -> bool:
        if key == "auc":
            chosen, usual = gates.tolerance, AUC_MARGIN
        elif (key == "balanced_accuracy") != may_trade:
            return False
        else:
            chosen, usual = gates.rate_tolerance, RATE_MARGIN
            if chosen is None and (gates.tolerance or 0) > RATE_MARGIN:
                chosen = gates.tolerance  # an AUC cannot fall that far and leave the rates as they were
            if may_trade and self.is_one_model:
                chosen, usual = None, AUC_MARGIN
        if chosen is not None:  # a loss that the study has accepted, however surely it is shown
            return change.value < -chosen - _ROUNDING
        return change.value < -usual - _ROUNDING or change.high < -_ROUNDING


class Comparer:
    """Compares a registry's versions. Each is loaded once, and reads each cohort once."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._scorers: dict[str, Scorer] = {}
        self._cohorts: dict[tuple[str, str], Cohort] = {}

    def scorer(self, version: Version) -> Scorer:
        if version.number not in self._scorers:
            self._scorers[version.number] = self._registry.scorer(version.number)
        return self._scorers[version.number]

    def compare(self, version: Version, other: Version) -> list[Comparison]:
        """On each cohort that is new to both and, unless one of those decides, by their own estimates."""
        classes, others = self.scorer(version).classes, self.scorer(other).classes
        if classes != others:
            raise InputError(f"It tells {classes} apart, and version {other.number} {others}.")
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
        return [*comparisons, _unpaired(basis, classes, *metrics)]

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
        cohorts = [self._cohort(name, version) for version in versions]
        keys = [np.char.add(np.char.mod("%d ", cohort.rows), cohort.ids) for cohort in cohorts]
        _, *shared = np.intersect1d(keys[0], keys[1], return_indices=True)
        if not len(shared[0]):
            raise InputError(f"No sample of {name!r} is read by both.")
        first, second = (
            FrozenScores(scorer.outputs(view.matrix[rows]), scorer.manifest.threshold)
            for scorer, cohort, rows in zip(map(self.scorer, versions), cohorts, shared, strict=True)
            for view in cohort.views.values()
        )
        labels, groups = cohorts[0].labels[shared[0]], cohorts[0].groups[shared[0]]
        classes = self.scorer(versions[0]).classes
        return Comparison(
            f"on the external cohort {name!r}, paired",
            paired_changes(first, second, labels, groups, classes),
            is_decisive=Patients.of(labels, groups, len(classes)).per_class.min() >= FEWEST_PATIENTS,
            is_one_model=rank_alike(first.probabilities, second.probabilities),
        )

    def _cohort(self, name: str, version: Version) -> Cohort:
        if (key := (name, version.number)) not in self._cohorts:
            scorer = self.scorer(version)
            self._cohorts[key] = read_external(self._registry.study, name, scorer.preparation, scorer.classes)
        return self._cohorts[key]


def _unpaired(basis: str, classes: tuple[str, ...], own: dict[str, Any], other: dict[str, Any]) -> Comparison:
    rates = ("sensitivity", "specificity")
    keys = ["auc", "balanced_accuracy", *rates]
    if len(classes) > 2:
        keys += [class_key(name, rate) for rate in rates for name in classes]
    known = [key for key in keys if key in own and key in other]
    if known != keys:
        basis += "; one of them does not record each class's rates"
    return Comparison(basis, {key: Estimate(own[key] - other[key], np.nan, np.nan) for key in known})
