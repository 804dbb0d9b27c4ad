"""The days between two columns of dates, however those are spelled."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import Faults, InputError
from aliquot_scorer.io.cells import is_date, parse_number, tidy
from aliquot_scorer.io.table import Table

_IN_FIGURES = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d).*")
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d")
_SERIAL = re.compile(r"[1-6]\d{4}")  # as a spreadsheet shows a date that has lost its format
_SERIAL_START = date(1899, 12, 30).toordinal()
_REMEDY = "Write the dates year first, as 2021-03-31."


def days_between(table: Table, start: int, end: int) -> FloatArray:
    """Whole days from the column at `start` to that at `end`; NaN where either has a gap."""
    columns = {position: list(map(tidy, table.text(position))) for position in (start, end)}
    places = {
        cell: (row, position)
        for position, cells in columns.items()
        for row, cell in reversed(list(enumerate(cells)))
        if not math.isnan(parse_number(cell))
    }
    day_first, faults, days = _is_day_first(table, places), Faults(), {}
    for cell, place in sorted(places.items(), key=lambda item: item[1]):
        try:
            days[cell] = _day(cell, day_first)
        except (ValueError, OverflowError):
            faults.add(
                f"{table.where(*place)}: {cell[:40]!r} is not a date with a day, month and year. {_REMEDY}"
            )
    faults.stop()
    first, last = (np.array([days.get(cell, math.nan) for cell in columns[at]]) for at in (start, end))
    for row in np.flatnonzero(last < first)[:1].tolist():
        if any((m := _IN_FIGURES.fullmatch(cells[row])) and len(m[4]) == 2 for cells in columns.values()):
            raise InputError(
                f"{table.where(row, end)}: {columns[end][row]!r} is before {columns[start][row]!r}, if their "
                f"last two digits are the year. {_REMEDY}"
            )
    return last - first


def _is_day_first(table: Table, places: dict[str, tuple[int, int]]) -> bool:
    """One order holds for both columns, and only a number above 12 shows it."""
    fields = {cell: (int(m[1]), int(m[3])) for cell in places if (m := _IN_FIGURES.fullmatch(cell))}

    def first(cells: Iterable[str]) -> str | None:
        return min(cells, key=places.__getitem__, default=None)

    day_first = first(cell for cell, (one, other) in fields.items() if one > 12 >= other)
    month_first = first(cell for cell, (one, other) in fields.items() if other > 12 >= one)
    if day_first and month_first:
        raise InputError(
            f"{table.where(*places[day_first])}: {day_first!r} has the day first, but {month_first!r} in row "
            f"{table.lines[places[month_first][0]]} has the month first. {_REMEDY}"
        )
    either = first(cell for cell, (one, other) in fields.items() if one != other and max(one, other) <= 12)
    if either and not (day_first or month_first):
        raise InputError(
            f"{table.where(*places[either])}: {either!r} may have the day or the month first, and no other "
            f"date shows which. {_REMEDY}"
        )
    return bool(day_first)


def _day(cell: str, day_first: bool) -> int:
    from dateutil.parser import parse

    if _SERIAL.fullmatch(cell):
        return _SERIAL_START + int(cell)
    if match := _IN_FIGURES.fullmatch(cell):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return datetime.strptime(
            f"{day} {month} {match[4]}", f"%d %m %{'Yy'[len(match[4]) == 2]}"
        ).toordinal()
    if not (is_date(cell) or _COMPACT.fullmatch(cell) or re.search(r"[^\W\d]{3}", cell)):
        raise ValueError(cell)
    # The parser fills what a cell lacks from its default, so two defaults show a partial date.
    one, other = (parse(cell, default=datetime(2000 + 4 * n, n, n), ignoretz=True).date() for n in (1, 3))
    if one != other:
        raise ValueError(cell)
    return one.toordinal()
