"""A model's figures on one cohort, as they are saved. A target may add fields of its own."""

from collections.abc import Mapping
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from aliquot.evidence.intervals import Estimate, flat
from aliquot.evidence.patients import Patients
from aliquot.evidence.scores import Criterion, Labels
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.units import SAMPLE

_DRAWS = 1000


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """Of some samples. A figure that they leave undefined is left out."""

    samples: int
    patients: int
    class_samples: list[int]  # of each stratum
    class_patients: list[int]
    metrics: dict[str, Estimate]  # by the keys of `metrics.json`
    unit: str = SAMPLE  # what its "samples" are

    @classmethod
    def of(cls, patients: Patients, metrics: dict[str, Estimate]) -> Self:
        return cls(
            samples=len(patients.labels),
            patients=len(patients),
            class_samples=patients.table.sum(axis=0).tolist(),
            class_patients=patients.per_class.astype(int).tolist(),
            metrics=metrics,
        )


class CohortFigures(msgspec.Struct, frozen=True):
    """By cross-validation, or with a frozen model."""

    overall: Figures
    subgroups: Mapping[str, Mapping[str, Figures]]  # column: level

    def flat(self, prefix: str = "") -> dict[str, float]:
        """As `metrics.json` has them."""
        counts = {f"{prefix}samples": self.overall.samples, f"{prefix}patients": self.overall.patients}
        return counts | flat(self.overall.metrics, prefix)

    def per(self, unit: str) -> Self:
        """With the name of what it counts."""
        subgroups = {
            column: {level: replace(each, unit=unit) for level, each in levels.items()}
            for column, levels in self.subgroups.items()
        }
        return replace(self, overall=replace(self.overall, unit=unit), subgroups=subgroups)


def pooled_criterion(target: Criterion, raw: FloatArray, labels: Labels) -> float:
    """Of repeats x samples x columns, with every sample counted once."""
    units, once = np.zeros(len(labels), np.int64), np.ones((1, 1), np.uint8)
    return float(target.criterion(raw, labels, units, once)[0])


def criterion_estimate(
    target: Criterion, raw: FloatArray, labels: Labels, patients: Patients, seed: int
) -> Estimate | None:
    """With its interval, for scores that were not chosen among others. None where it is undefined."""
    if not np.isfinite(value := pooled_criterion(target, raw, labels)):
        return None
    counts = np.ascontiguousarray(patients.bootstrap(_DRAWS, seed, leave_out=False).T)
    return target.interval(value, target.criterion(raw, labels, patients.groups, counts), patients)
