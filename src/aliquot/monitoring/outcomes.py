"""Outcomes under the study's own column names, and with its labels grouped as in training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from aliquot.study.data import Data
from aliquot_scorer.ledger.outcomes import SITE, OutcomeForm
from aliquot_scorer.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class StudyForm(OutcomeForm):
    data: Data

    @classmethod
    def of(cls, data: Data) -> Self:
        return cls(data.label, data.site or SITE, data=data)

    def values(self, cells: Sequence[str], where: Callable[[int], str], scorer: Scorer) -> list[Any]:
        from aliquot.targets.classes.labels import assign_labels

        # A class's own name is a label too, also where it stands for several.
        values = super().values(cells, where, scorer)
        if all(value is not None or not cell for value, cell in zip(values, cells, strict=True)):
            return values
        codes = assign_labels(cells, self.data, where, scorer.classes).labels.tolist()
        return [
            value or (None if code < 0 else scorer.classes[code])
            for value, code in zip(values, codes, strict=True)
        ]
