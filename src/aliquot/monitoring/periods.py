"""Time in days, weeks, months, quarters or years of UTC: the finest that gives few enough."""

from datetime import UTC, date, datetime
from typing import NamedTuple

import numpy as np

from aliquot_scorer.arrays import FloatArray

_MOST = 14
_MONDAY = 4  # the first one after 1970 began, in days


class Calendar(NamedTuple):
    unit: str
    edges: FloatArray  # in seconds: where each period begins, and where the last one ends

    @classmethod
    def spanning(cls, first: float, last: float) -> "Calendar":
        ends = np.array([first, last]).astype("datetime64[s]")
        for unit, code, step, shift in (
            ("day", "D", 1, 0),
            ("week", "D", 7, _MONDAY),
            ("month", "M", 1, 0),
            ("quarter", "M", 3, 0),
            ("year", "M", 12, 0),
        ):
            low, high = (ends.astype(f"datetime64[{code}]").astype(np.int64) - shift) // step
            if high - low < _MOST or unit == "year":
                break
        edges = (np.arange(low, high + 2) * step + shift).astype(f"datetime64[{code}]")
        return cls(unit, edges.astype("datetime64[s]").astype(float))

    @property
    def names(self) -> list[str]:
        return [self._name(day(start)) for start in self.edges[:-1]]

    def _name(self, start: date) -> str:
        quarter = f"{start.year} Q{(start.month + 2) // 3}"
        return {"month": f"{start:%Y-%m}", "quarter": quarter, "year": str(start.year)}.get(
            self.unit, str(start)
        )


def day(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()
