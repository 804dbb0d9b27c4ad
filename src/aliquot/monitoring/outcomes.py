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
        """A class's own name holds too, where it stands for several labels."""
        values, cells = super().values(table, position, scorer), table.text(position)
        rows = [row for row, cell in enumerate(cells) if cell and values[row] is None]
        if not rows:
            return values
        from aliquot.targets import target_of

        target, data = target_of(scorer.rule), self.data.model_copy(update={"label": table.header[position]})
        labelling = target.read(table, data, target)[1]
        rows = [row for row in rows if row not in labelling.reasons]
        columns = target.outcome_columns(labelling.labels[rows])
        for row, *parts in zip(rows, *columns.values(), strict=True):
            values[row] = parts[0] if len(parts) == 1 else dict(zip(columns, parts, strict=True))
        return values
