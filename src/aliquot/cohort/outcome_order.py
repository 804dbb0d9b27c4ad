"""How well one column alone puts grades, numbers or times in their order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

_FEW_OUTCOMES = 20
_NEAR_FEW, _NEAR_MANY = 0.95, 0.9  # as an AUC between a few grades; as a correlation of 0.95 between numbers
_FEWEST_SEEN = 20  # patients. With fewer, one of many columns may have no exception by chance
_LEAST_C = 0.7  # so may a column that ties most pairs
_PATIENTS_PER_LEVEL = 3


@dataclass(frozen=True)
class OutcomeOrder:
    outcomes: FloatArray
    is_seen: BoolArray | None  # the others are only known to be higher
    groups: IntArray
    near: float  # the C from which a column nearly gives the outcome

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        outcomes, is_seen = cohort.target.ranking(cohort.labels)
        near = _NEAR_FEW if len(np.unique(outcomes)) <= _FEW_OUTCOMES else _NEAR_MANY
        return cls(outcomes, is_seen, cohort.groups, near)

    def by(self, values: FloatArray, is_category: bool) -> tuple[float, bool]:
        """The column's C in its better direction, and whether no pair is out of order. Gaps are left out."""
        from aliquot.evidence.concordance import concordance

        present = ~np.isnan(values)
        if present.sum() < max(2, len(values) / 4):
            return 0.5, False
        values, outcomes, groups = values[present], self.outcomes[present], self.groups[present]
        is_seen = np.ones(len(values), bool) if self.is_seen is None else self.is_seen[present]
        if is_category:  # a level stands for its mean outcome
            codes = np.unique(values, return_inverse=True)[1]
            if len(np.unique(groups)) < _PATIENTS_PER_LEVEL * (codes.max() + 1):
                return 0.5, False
            values = (np.bincount(codes, outcomes) / np.bincount(codes))[codes]
        if np.isnan(c_index := concordance(values, outcomes, is_seen)):
            return 0.5, False
        c_index, values = (c_index, values) if c_index >= 0.5 else (1 - c_index, -values)
        if c_index < _LEAST_C or present.mean() < 0.8 or len(np.unique(groups[is_seen])) < _FEWEST_SEEN:
            return c_index, False
        untied = np.argsort(np.lexsort((~is_seen, outcomes, values))).astype(
            float
        )  # ties go the outcome's way
        return c_index, concordance(untied, outcomes, is_seen) == 1
