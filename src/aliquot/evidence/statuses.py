"""How often the scorer gives each status, counted once for the report, the card and the metrics."""

from collections.abc import Collection

import msgspec
import numpy as np

from aliquot.evidence.intervals import Estimate, enclosing, wilson
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.targets.base import DecisionRule


class StatusCount(msgspec.Struct, frozen=True):
    samples: int
    patients: int
    share: Estimate  # of all samples. Its interval is Wilson's, on the cohort's number of patients
    right: int | None  # samples whose answer held, if the target can tell of a single one


class Statuses(msgspec.Struct, frozen=True):
    ok: StatusCount
    uncertain: StatusCount
    unfamiliar: StatusCount

    @classmethod
    def count(
        cls,
        rule: DecisionRule,
        scores: FloatArray,
        unfamiliar: Collection[int],
        is_right: BoolArray | None,
        groups: IntArray,
    ) -> "Statuses":
        """From the scorer's own answers. As there, an `unfamiliar` row has that status and no other."""
        answers = [rule.answers[pick] for pick in rule.decide(scores)]
        given = np.array([each.status for each in answers], dtype=object)
        given[list(unfamiliar)] = "unfamiliar"

        def among(rows: BoolArray) -> StatusCount:
            share = enclosing(rows.mean(), wilson(rows.mean(), len(np.unique(groups))))
            right = None if is_right is None else int(is_right[rows].sum())
            return StatusCount(int(rows.sum()), len(np.unique(groups[rows])), share, right)

        return cls(*(among(given == status) for status in cls.__struct_fields__))

    @property
    def by_name(self) -> dict[str, StatusCount]:
        return msgspec.structs.asdict(self)

    def metrics(self, prefix: str = "") -> dict[str, float]:
        """`uncertain` and `unfamiliar`, each with `_low` and `_high`."""
        shares = {"uncertain": self.uncertain.share, "unfamiliar": self.unfamiliar.share}
        return {
            f"{prefix}{status}{end}": value
            for status, share in shares.items()
            for end, value in (("", share.value), ("_low", share.low), ("_high", share.high))
        }
