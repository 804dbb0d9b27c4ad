"""A model's answers beside the truth, whether they come from a labelled file or from the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.members import Identity, Members, Naming
from aliquot.cohort.units import answered
from aliquot.evidence.scores import Labels
from aliquot.targets.recalibration import Observed
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
from aliquot_scorer.io.cells import key
from aliquot_scorer.targets.base import DecisionRule

if TYPE_CHECKING:
    from aliquot_scorer.scorer import Scorer


@dataclass(frozen=True)
class LabelledAnswers:
    """A row for each sample or, of a model that pools them, each unit."""

    keys: StrArray  # the same for another model's answer to the same question
    patients: StrArray
    labels: Labels
    scores: FloatArray
    unfamiliar: BoolArray
    is_member: BoolArray  # the model has learnt from this patient
    samples: Sequence[Sequence[Identity]]
    is_selected: bool = False  # whether an outcome is known depends on the call

    @classmethod
    def of_cohort(cls, cohort: Cohort, scorer: "Scorer", naming: Naming, members: Members | None) -> Self:
        """The cohort was read with the scorer's preparation."""
        samples, (rows, scores, _, unfamiliar) = naming.of_cohort(cohort), answered(cohort, scorer)
        is_member = members.include(samples) if members else np.zeros(len(samples), dtype=bool)
        by_row: list[list[Identity]] = [[] for _ in rows.ids]
        for row, sample in zip(
            range(len(samples)) if rows is cohort else cohort.unit_numbers, samples, strict=True
        ):
            by_row[row].append(sample)
        return cls(
            # Which row is a unit's first may depend on what the model could read.
            keys=np.char.add(np.char.mod("%d ", rows.rows), rows.ids) if rows is cohort else rows.ids,
            patients=rows.patients,
            labels=rows.labels,
            scores=scores,
            unfamiliar=np.isin(np.arange(len(scores)), unfamiliar),
            is_member=np.isin(rows.patients, cohort.patients[is_member]),
            samples=by_row,
        )

    @cached_property
    def groups(self) -> IntArray:
        return np.unique([key(each) for each in self.patients.tolist()], return_inverse=True)[1]

    @property
    def patient_count(self) -> int:
        return len(np.unique(self.groups))

    @property
    def observed(self) -> Observed:
        return Observed(self.scores, self.labels, self.groups, self.unfamiliar, self.is_selected)

    def take(self, rows: IntArray) -> Self:
        return replace(
            self,
            keys=self.keys[rows],
            patients=self.patients[rows],
            labels=self.labels[rows],
            scores=self.scores[rows],
            unfamiliar=self.unfamiliar[rows],
            is_member=self.is_member[rows],
            samples=[self.samples[row] for row in rows.tolist()],
        )


def answering_rule(scorer: "Scorer") -> DecisionRule:
    """That of its units, if it pools samples."""
    return scorer.manifest.unit.target if scorer.manifest.unit else scorer.rule


def new_to_all(answers: Sequence[LabelledAnswers]) -> tuple[list[LabelledAnswers], LabelledAnswers]:
    """Each model's rows, in one order, that all have answered and none has learnt from; and the members'."""
    shared = np.logical_and.reduce([np.isin(answers[0].keys, each.keys) for each in answers])
    aligned = []
    for each in answers:
        rows = {name: row for row, name in enumerate(each.keys.tolist())}
        aligned.append(each.take(np.array([rows[name] for name in answers[0].keys[shared].tolist()], int)))
    is_member = np.logical_or.reduce([each.is_member for each in aligned])
    new = np.flatnonzero(~is_member)
    return [each.take(new) for each in aligned], aligned[0].take(np.flatnonzero(is_member))
