"""`data.where` keeps rows by their values. These are compared as labels are, and never evaluated."""

from collections import Counter

import numpy as np

from aliquot.cohort.cohort import Finding
from aliquot.study.data import Data
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import is_gap, level_key
from aliquot_scorer.io.table import Table
from aliquot_scorer.summaries import FEWEST_PATIENTS


def split_rows(sheet: Table, data: Data) -> tuple[Table, dict[int, str]]:
    """The rows that are wanted; and why each other is not, by its position.

    A column that the sheet lacks leaves out no row: `check_where` says where that may be.
    """
    reasons: dict[int, str] = {}
    for column, values in data.where.items():
        if sheet.find(column) is not None:
            wanted, reason = set(map(_identity, values)), f"{column!r} does not meet `data.where`"
            for row, cell in enumerate(_identities(sheet, column)):
                if cell not in wanted:
                    reasons.setdefault(row, reason)
    if not reasons:
        return sheet, {}
    if len(reasons) == len(sheet):
        raise InputError(
            f"{sheet.name}: no row meets `data.where` in {listing(data.where)}. Check the values there and "
            "in the file."
        )
    return sheet.take(np.setdiff1d(np.arange(len(sheet)), list(reasons))), reasons


def check_where(sheet: Table, data: Data) -> None:
    """Of the first file. A misspelt value would silently cost its rows."""
    require_where_columns(sheet, data)
    names = {sheet.find(column) for column in (data.id, data.patient) if column}
    for column, values in data.where.items():
        counts = Counter(_identities(sheet, column))
        for value in values:
            if _identity(value) not in counts:
                raise InputError(
                    f"{sheet.name}: no row has {repr(value) if value else 'a gap'} in the column {column!r}, "
                    f"as `data.where` asks. {suggestion(value, sorted(set(sheet.text(column)) - {''}))}"
                )
        if sheet.find(column) in names or max(counts[_identity(each)] for each in values) < FEWEST_PATIENTS:
            raise InputError(
                f"`data.where` picks single patients by {column!r}, but params.yaml goes to git and MLflow. "
                f"Mark them in a new column of {sheet.name}, and name that."
            )


def require_where_columns(sheet: Table, data: Data) -> None:
    """Of each file that is trained on."""
    for column in _absent(sheet, data):
        raise InputError(
            f"{sheet.name} has no column {column!r}, which `data.where` names. "
            f"{suggestion(column, sheet.header)}"
        )


def unapplied(sheet: Table, data: Data) -> list[Finding]:
    """Another hospital's file seldom has the columns of this study's own bookkeeping."""
    return [
        Finding(f"{sheet.name} has no column {column!r}, so `data.where` leaves out no row by it.")
        for column in _absent(sheet, data)
    ]


def _absent(sheet: Table, data: Data) -> list[str]:
    return [column for column in data.where if sheet.find(column) is None]


def _identities(sheet: Table, column: str) -> list[str]:
    """Only the file knows whether its `1,250` is a fraction."""
    numbers = sheet.parsed(sheet.position(column)).tolist()
    return [
        repr(number) if np.isfinite(number) else _identity(cell)
        for cell, number in zip(sheet.text(column), numbers, strict=True)
    ]


def _identity(value: str) -> str:
    return "" if is_gap(value) else level_key(value)
