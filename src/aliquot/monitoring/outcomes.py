"""Outcomes under the study's own column names, and with its labels grouped as in training."""

from dataclasses import dataclass
from typing import Any, Self

from aliquot.study.data import Data
from aliquot_scorer.io.table import Table
from aliquot_scorer.ledger.outcomes import OutcomeForm
from aliquot_scorer.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class StudyForm(OutcomeForm):
    data: Data

    @classmethod
    def of(cls, data: Data) -> Self:
        return cls(data.label, data=data)

    def values(self, table: Table, position: int, scorer: Scorer) -> list[Any]:
        from aliquot.targets import target_of

        data = self.data.model_copy(update={"label": table.header[position]})
        return target_of(scorer.rule).outcomes_in(table, data, super().values(table, position, scorer))
