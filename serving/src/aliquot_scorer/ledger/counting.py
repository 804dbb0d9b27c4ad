"""Which of a version's cases count as evidence of it, and whose they are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from aliquot_scorer.arrays import BoolArray, IntArray
from aliquot_scorer.io.cells import key
from aliquot_scorer.ledger.cases import Case
from aliquot_scorer.ledger.follow_up import in_step
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.base import DecisionRule

Cause = Literal["learnt_from", "outside_units", "other_outcomes"]


class Screen:
    """Who is who. A bundle names none of its training patients, so by itself it takes all for new."""

    def sift(self, cases: Sequence[Case]) -> tuple[BoolArray, list[str]]:
        """Whether the version has learnt from each case's patient; and that patient, if named."""
        return np.zeros(len(cases), bool), [case.patient or "" for case in cases]


class Counted(NamedTuple):
    cases: list[Case]  # in the order of time
    patients: IntArray  # each one's, as 0, 1, ...
    set_aside: Counter[Cause]


@dataclass(frozen=True)
class Counting:
    """All that it takes to judge a version, without its graph."""

    model: str
    bundle: str
    rule: DecisionRule
    is_per_unit: bool
    screen: Screen

    @classmethod
    def of(cls, scorer: Scorer, screen: Screen) -> Self:
        manifest, unit = scorer.manifest, scorer.manifest.unit
        return cls(
            manifest.name, scorer.bundle.digest, unit.target if unit else scorer.rule, bool(unit), screen
        )

    def count(self, cases: Sequence[Case]) -> Counted:
        is_member, names = self.screen.sift(cases)
        set_aside: Counter[Cause] = Counter()
        numbers: dict[tuple[bool, str], int] = {}  # a sample and another's patient may be numbered alike
        kept, patients = [], []
        for case, is_learnt, name in zip(cases, is_member.tolist(), names, strict=True):
            answer = case.answer
            if is_learnt:
                set_aside["learnt_from"] += 1
            elif self.is_per_unit and not answer.samples:
                set_aside["outside_units"] += 1
            elif case.outcome and not self.rule.foresees(case.outcome.value):
                set_aside["other_outcomes"] += 1
            else:
                who = bool(name), key(name) if name else answer.listed_as or answer.id or answer.input_hash
                kept.append(case)
                patients.append(numbers.setdefault(who, len(numbers)))
        return Counted(in_step(self.rule, kept), np.array(patients, np.int64), set_aside)
