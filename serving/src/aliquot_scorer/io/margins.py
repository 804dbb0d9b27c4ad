"""Rows of a table that are no samples: units below the header, and totals at the foot."""

import re
from collections.abc import Iterator

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.cells import key, parse_number, parse_numbers
from aliquot_scorer.io.rows import Row

_SIMPLE_UNIT = (
    r"(?:[fpnuμmcdk]?(?:g|l|m|mol|i?u|eq|s|pa|da|hz)[23²³]?|%|°[cf]|mmhg|bpm|ppm|a\.?u\.?|cells|counts?|cts"
    r"|y|yrs?|years?|months?|weeks?|days?|h|hours?|min|sec|lbs?|x? ?10[e^*]\d+)"
)
_UNIT = re.compile(rf"[(\[] ?[^\d\s].*[)\]]|(?:in )?{_SIMPLE_UNIT}(?: ?/ ?{_SIMPLE_UNIT})*")
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "avg"}
# These follow totals. Alone they may be names: Max, Min, the gene MAX.
_STATISTICS = _TOTALS | {
    "median",
    "sd",
    "std",
    "stdev",
    "sem",
    "min",
    "max",
    "minimum",
    "maximum",
    "n",
    "count",
}
_MANY_VALUES = 10
_SUMMED_ROWS, _SUMMED_COLUMNS = 5_000, 20  # a longer table is an export, and has no foot


def is_units(row: Row, below: list[Row], decimal: str) -> bool:
    """Whether the row has no number, and mostly units where the rows below have numbers."""
    cells = row[1]
    if np.isfinite(parse_numbers(cells, decimal)).any():
        return False
    filled = {at: key(cell) for at, cell in enumerate(cells) if cell}
    titles = [cell for at, cell in filled.items() if np.isfinite(_column(below, at, decimal)).any()]
    if words := [title for title in titles if np.isinf(parse_number(title))]:
        return sum(bool(_UNIT.fullmatch(word)) for word in words) > len(words) / 2
    return len(titles) == len(filled) and not "".join(titles).strip("-–—")  # dashes for "no unit"


def without_totals(rows: Iterator[Row], decimal: str) -> Iterator[Row]:
    """The rows, up to a foot that begins with `Total`, `Mean` or the like."""
    body = _Body(decimal)
    foot: list[Row] = []
    seen: set[str] = set()  # a title that recurs is a level: `Total` is a kind of surgery too
    for row in rows:
        title = _title(row)
        if title in (_STATISTICS if foot else _TOTALS) and title not in seen:
            seen.add(title)
            foot.append(row)
            continue
        for each in (*foot, row):
            body.add(each)
            yield each
        foot.clear()
    if foot and not body.is_summed_up_by(foot[0]):
        yield from foot


def _title(row: Row) -> str:
    return next(filter(None, row[1])).casefold().rstrip(": ")


class _Body:
    """What it takes to check a foot, in flat memory: the rows' titles, and their first columns' sums."""

    def __init__(self, decimal: str) -> None:
        self._decimal, self._rows = decimal, 0
        self._titles: set[str] = set()
        self._waiting: list[Row] = []
        self._sums, self._counts = np.zeros((2, _SUMMED_COLUMNS))

    def add(self, row: Row) -> None:
        if len(self._titles) < _MANY_VALUES and self._rows < _SUMMED_ROWS:
            self._rows += 1
            self._titles.add(_title(row))
            self._waiting.append((row[0], row[1][:_SUMMED_COLUMNS]))
            if len(self._waiting) == 100:
                self._sum()

    def is_summed_up_by(self, row: Row) -> bool:
        """A title and numbers only. Where the title could be a category's level, the arithmetic must hold."""
        cells = ["" if cell.startswith("#") else cell for cell in row[1]]  # `#DIV/0!`
        values = parse_numbers(cells, self._decimal)
        if np.isinf(values).sum() > 1 or self._rows < 2:
            return False
        if len(self._titles) >= _MANY_VALUES:
            return True
        self._sum()
        stated = np.flatnonzero(np.isfinite(values[:_SUMMED_COLUMNS]) & (self._counts[: len(values)] > 0))
        divisors = 1 if re.search("total|sum", _title(row)) else self._counts[stated]
        return np.isclose(values[stated], self._sums[stated] / divisors, rtol=0.01).sum() > len(stated) / 2

    def _sum(self) -> None:
        for at in range(_SUMMED_COLUMNS):
            column = _column(self._waiting, at, self._decimal)
            self._sums[at] += column.sum(where=np.isfinite(column))
            self._counts[at] += np.isfinite(column).sum()
        self._waiting.clear()


def _column(rows: list[Row], position: int, decimal: str) -> FloatArray:
    return parse_numbers([cells[position] for _, cells in rows if position < len(cells)], decimal)
