"""Finding the axis and the spectra in a sheet of numbers."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.allowance import SPECTRUM_COLUMNS, spend
from aliquot_scorer.io.cells import is_counter, parse_numbers
from aliquot_scorer.io.table import Table, tables_from_rows
from aliquot_scorer.kinds.named import sample_ids
from aliquot_scorer.kinds.spectra.readers.sheet import Sheet, filled, is_number
from aliquot_scorer.kinds.spectra.readers.spectra import FEWEST_POINTS, Spectra, Unit, unit_named
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns, is_axis, wide_spectra
from aliquot_scorer.names import Place

# Of several axes in one file, as B&W Tek writes them, the earliest here is taken.
_AXIS_TITLES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"shift|rel\. 1/cm",
        r"wave ?n|^#?wave\b|cm\^?[-−⁻]|1/cm",
        r"wavel|\bnm\b|^x.?axis",
        r"^pixel",
    )
]
_CORRECTED = re.compile(r"dark subtracted", re.IGNORECASE)


def arrange(sheet: Sheet, axis: FloatArray | None, id_column: str | None) -> Iterator[Spectra]:
    if axis is not None:
        yield _on_given_axis(sheet, axis)
    elif tables := row_tables(sheet):
        for table in tables:
            ids = [
                f"{sheet.name}#{row + 1}" if isinstance(name, Place) else name
                for name, row in zip(row_ids(table, id_column), table.rows.tolist(), strict=True)
            ]
            yield wide_spectra(table, ids, sheet.unit(""))
    else:
        yield _as_columns(sheet)


def _axis_row(sheet: Sheet) -> int | None:
    """The position of a row of wavenumbers that heads one spectrum per row."""
    for position, (_, cells) in enumerate(sheet.head[: sheet.start + 1]):
        if len(cells) < FEWEST_POINTS or position + 1 == len(sheet.head):
            continue
        columns = axis_columns(cells, sheet.decimal)
        if len(columns.positions) < max(FEWEST_POINTS, len(filled(cells)) / 2):
            continue
        below = [row[0] for _, row in sheet.head[position + 1 :] if is_number(row[0])]
        first_column = parse_numbers(below, sheet.decimal)
        if not is_axis(first_column) or is_counter(first_column):
            if is_axis(columns.axis) or position < sheet.start:
                return position
        # Both run one way: times down a series, or sample numbers above spectra in columns.
        elif is_axis(columns.axis) and not is_counter(columns.axis) and not _titles_an_axis(cells[0]):
            return position
    return None


def _titles_an_axis(title: str) -> bool:
    return any(pattern.search(title) for pattern in _AXIS_TITLES)


def row_tables(sheet: Sheet, keep_going: bool = False) -> Iterator[Table] | None:
    """The sheet as a table, if it has a spectrum in each row."""
    if (position := _axis_row(sheet)) is None:
        return None
    rows, last = chain(sheet.head[position:], sheet.rest), filled(sheet.head[position][1])[-3:]
    return tables_from_rows(rows, sheet.separator, sheet.name, last, keep_going)


def row_ids(table: Table, id_column: str | None) -> list[str]:
    """A column of ids, else R's row names. A file's only spectrum is called as the file is."""
    ids = sample_ids(table, id_column)
    if not all(isinstance(name, Place) for name in ids):
        return ids
    if not table.is_named(0) and not any(map(is_number, table.text(0))):
        return [cell or name for cell, name in zip(table.text(0), ids, strict=True)]
    return [table.name] if table.rows.tolist() == [0] else ids


def _as_columns(sheet: Sheet) -> Spectra:
    numbers = sheet.numbers()
    spend(SPECTRUM_COLUMNS, numbers.shape[1], sheet.name)
    rows = sheet.titles(numbers.shape[1])
    titles = [" ".join(column) for column in zip(*rows, strict=True)] or [""] * numbers.shape[1]
    column = _axis_column(numbers, titles, sheet.name)
    numbers = numbers[~np.isnan(numbers[:, column])]  # pixels outside the calibrated range
    axis, unit = numbers[:, column], sheet.unit(titles[column])
    if _period(axis):
        return _stacked(axis, numbers[:, column + 1 :], sheet.name, unit)

    others = _spectrum_columns(numbers, titles, column, sheet.name)
    names = [rows[0][at] for at in others] if rows else []
    is_named = len(set(names)) == len(names) > 1 and all(names)
    return Spectra.checked(axis, numbers[:, others].T, sheet.name, unit, names if is_named else None)


def _spectrum_columns(numbers: FloatArray, titles: list[str], column: int, name: str) -> list[int]:
    """All but the axis, its copies in any unit, the rows' numbers, and remarks."""
    axis, chosen = numbers[:, column], []
    for at, (title, values) in enumerate(zip(titles, numbers.T, strict=True)):
        if np.array_equal(values, axis) or is_counter(values) or (np.isnan(values).all() and not title):
            continue
        if at < column and (is_axis(values) or (values == values[0]).all()):  # a time or a position
            continue
        if np.abs(values - axis).max() < np.ptp(axis) / 20 and len(titles) > 2:
            raise InputError(
                f"{name}, column {at + 1} is a second axis that differs from the first. "
                "Save spectra with different axes in separate files."
            )
        if not np.isinf(values).any() and not (unit_named(title) and is_axis(values)):
            chosen.append(at)
    return [at for at in chosen if _CORRECTED.match(titles[at])] or chosen


def _axis_column(numbers: FloatArray, titles: list[str], name: str) -> int:
    width = numbers.shape[1]
    for pattern in _AXIS_TITLES:
        for column in (column for column, title in enumerate(titles) if pattern.search(title)):
            values = numbers[~np.isnan(numbers[:, column]), column]
            if column == 0 or is_axis(values) or _period(values):
                return column
    if 2 <= width <= 5 and _period(numbers[:, -2]):
        return width - 2
    axes = [column for column in range(min(width - 1, 2)) if is_axis(numbers[:, column])]
    if axes == [0, 1] and is_counter(numbers[:, 0]):
        return 1
    if axes[:1] == [0]:
        return 0
    raise InputError(
        f"{name} has no wavenumber axis: neither its first row nor its first column is a rising or falling "
        f"run of {FEWEST_POINTS} numbers or more. If the axis is in a file of its own, name that file: in a "
        "manifest's column 'axis', with `--axis`, or in an upload's field 'axis'."
    )


def _period(column: FloatArray) -> int:
    """After how many rows an axis begins again; 0 if it does not."""
    again = np.flatnonzero(column == column[:1])
    return int(again[1]) if len(again) > 1 and is_axis(column[: again[1]]) else 0


def _stacked(column: FloatArray, values: FloatArray, name: str, unit: Unit) -> Spectra:
    """One row per point and one spectrum after another, as Renishaw exports maps and series."""
    axis = column[: _period(column)]
    if values.shape[1] != 1 or len(column) % len(axis) or (column.reshape(-1, len(axis)) != axis).any():
        raise InputError(
            f"{name}: the axis begins again after {len(axis)} rows, but the rest is not whole spectra of "
            "one intensity column on that axis. If the file was cut short, copy it again."
        )
    return Spectra.checked(axis, values.reshape(-1, len(axis)), name, unit)


def _on_given_axis(sheet: Sheet, axis: FloatArray) -> Spectra:
    numbers = sheet.numbers()
    rows, columns = numbers.shape
    if (rows == len(axis)) == (columns == len(axis)):
        cause = "both" if rows == len(axis) else "neither"
        raise InputError(
            f"{sheet.name} has {rows} rows and {columns} columns of numbers, and {cause} would fit its "
            f"axis of {len(axis)} points. Check the axis file, or make the axis this file's first row."
        )
    values = numbers if columns == len(axis) else numbers.T
    if np.allclose(values[0], axis, rtol=1e-4):
        raise InputError(f"{sheet.name} has an axis of its own. Give no axis file.")
    return Spectra.checked(axis, values, sheet.name)
