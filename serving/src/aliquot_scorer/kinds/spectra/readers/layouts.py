"""Finding the axis and the spectra in a sheet of numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.polynomial.polynomial import polyfit, polyval

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.allowance import SPECTRUM_COLUMNS, spend
from aliquot_scorer.io.cells import is_counter, parse_numbers
from aliquot_scorer.io.table import Table, tables_from_rows
from aliquot_scorer.kinds.named import sample_ids
from aliquot_scorer.kinds.spectra.readers.columns import sample_columns
from aliquot_scorer.kinds.spectra.readers.sheet import Sheet, filled, is_number
from aliquot_scorer.kinds.spectra.readers.spectra import (
    FEWEST_POINTS,
    Spectra,
    Unit,
    numbered_ids,
    unit_named,
)
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns, is_axis, wide_spectra
from aliquot_scorer.names import Place

# Of several axes in one file, as B&W Tek writes them, the earliest here is taken.
_AXIS_TITLES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"shift|rel\. 1/cm",
        r"wave[ _]?n|^#?wave\b|cm\^?[-−⁻]|1/cm",
        r"wavel|\bnm\b|^x.?axis",
        r"^pixel",
    )
]


def arrange(
    sheet: Sheet, axis: FloatArray | None, id_column: str | None, choice: str | None
) -> Iterator[Spectra]:
    if axis is not None:
        yield _on_given_axis(sheet, axis, choice)
    elif tables := row_tables(sheet):
        for table in tables:
            ids = [
                f"{sheet.name}#{row + 1}" if isinstance(name, Place) else name
                for name, row in zip(row_ids(table, id_column), table.rows.tolist(), strict=True)
            ]
            yield wide_spectra(table, ids, sheet.unit(""))
    else:
        yield from _as_columns(sheet, choice)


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


def _titles(sheet: Sheet, width: int) -> tuple[list[str], list[str]]:
    """Each column's name, and its whole title, which may go on to a row of units."""
    rows = sheet.titles(width) or [[""] * width]
    return rows[0], [" ".join(column).strip() for column in zip(*rows, strict=True)]


def _as_columns(sheet: Sheet, choice: str | None) -> Iterator[Spectra]:
    numbers = sheet.numbers()
    spend(SPECTRUM_COLUMNS, numbers.shape[1], sheet.name)
    names, titles = _titles(sheet, numbers.shape[1])
    if _are_pairs(numbers, titles):
        chosen, ids, passed_over = _samples(sheet, numbers, names, range(1, len(names), 2), choice)
        for at, name in zip(chosen, ids, strict=True):
            axis, values = numbers[~np.isnan(numbers[:, at - 1]), at - 1 : at + 1].T
            spectrum = Spectra.checked(axis, values, sheet.name, sheet.unit(titles[at - 1]), [name])
            yield replace(spectrum, passed_over=passed_over)
        return
    column = _axis_column(numbers, titles, sheet.name)
    numbers = numbers[~np.isnan(numbers[:, column])]  # pixels outside the calibrated range
    axis, unit = numbers[:, column], sheet.unit(titles[column])
    if _period(axis):
        yield _stacked(axis, numbers[:, column + 1 :], sheet.name, unit)
        return
    others = _intensity_columns(numbers, titles, column, sheet.name)
    chosen, ids, passed_over = _samples(sheet, numbers, names, others, choice)
    yield replace(Spectra.checked(axis, numbers[:, chosen].T, sheet.name, unit, ids), passed_over=passed_over)


def _samples(
    sheet: Sheet, numbers: FloatArray, names: list[str], columns: Sequence[int], choice: str | None
) -> tuple[list[int], list[str], tuple[str, ...]]:
    """Those of the `columns` that are samples, their ids, and the others' names."""
    titles = {at: names[at] or f"column {at + 1}" for at in columns}
    found = sample_columns(list(titles.values()), numbers[:, columns], sheet.name, choice)
    chosen = [columns[at] for at in found]
    ids = [names[at] for at in chosen]
    if not (len(set(ids)) == len(ids) > 1 and all(ids)):
        ids = numbered_ids(sheet.name, len(ids))
    return chosen, ids, tuple(titles[at] for at in sorted(titles.keys() - chosen))


def _is_calibration(column: FloatArray) -> bool:
    """Whether, blanks aside, it runs one way in steps more even than any intensity's."""
    values = column[~np.isnan(column)]
    if not is_axis(values) or is_counter(values):
        return False
    steps = np.abs(np.diff(values))
    return bool(np.median(np.abs(np.diff(steps))) < np.median(steps) / 4)


def _are_pairs(numbers: FloatArray, titles: list[str]) -> bool:
    """Whether each spectrum has an axis of its own before it, as Origin and overlays export them."""
    if len(titles) < 4 or len(titles) % 2 or len(set(filter(None, map(unit_named, titles[::2])))) > 1:
        return False
    axes = numbers[:, ::2]
    if all(np.array_equal(axis, axes[:, 0], equal_nan=True) for axis in axes.T):
        return False
    return all(map(_is_calibration, axes.T)) and not any(map(_is_calibration, numbers[:, 1::2].T))


def _intensity_columns(numbers: FloatArray, titles: list[str], column: int, name: str) -> list[int]:
    """All but the axis, its copies in any unit, the rows' numbers, and remarks."""
    axis, chosen = numbers[:, column], []
    for at, (title, values) in enumerate(zip(titles, numbers.T, strict=True)):
        if np.array_equal(values, axis) or is_counter(values) or (np.isnan(values).all() and not title):
            continue
        runs_one_way = is_axis(values[~np.isnan(values)])
        if at < column and (runs_one_way or (values == values[0]).all()):  # a time or a position
            continue
        unit = unit_named(title)
        if np.isinf(values).any() or (unit and unit != unit_named(titles[column]) and runs_one_way):
            continue
        if len(titles) > 2 and _is_second_axis(values, axis):
            raise InputError(
                f"{name}, column {at + 1} is a second axis that differs from the first. "
                "Put an axis before each spectrum, or save spectra with different axes in separate files."
            )
        if not (unit and runs_one_way):
            chosen.append(at)
    return chosen


def _is_second_axis(values: FloatArray, axis: FloatArray) -> bool:
    present = values[~np.isnan(values)]
    if not is_axis(present):
        return False
    shared = min(present.max(), axis.max()) - max(present.min(), axis.min())
    return bool(shared > max(np.ptp(present), np.ptp(axis)) / 4) and _is_calibration(present)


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
    is_first = column == column[:1]
    again = np.flatnonzero(is_first & np.diff(is_first, prepend=False))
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


def _on_given_axis(sheet: Sheet, axis: FloatArray, choice: str | None) -> Spectra:
    numbers = sheet.numbers()
    rows, columns = numbers.shape
    if columns == 1 and rows > len(axis) and not rows % len(axis):  # WITec's y file
        values = numbers.reshape(-1, len(axis))
        if not _is_one_spectrum(values):
            return Spectra.checked(axis, values, sheet.name)
    if (rows == len(axis)) == (columns == len(axis)):
        cause = "both" if rows == len(axis) else "neither"
        raise InputError(
            f"{sheet.name} has {rows} rows and {columns} columns of numbers, and {cause} would fit its "
            f"axis of {len(axis)} points. Check the axis file, or make the axis this file's first row."
        )
    values = numbers if columns == len(axis) else numbers.T
    if np.allclose(values[0], axis, rtol=1e-4):
        raise InputError(f"{sheet.name} has an axis of its own. Give no axis file.")
    if columns == len(axis):
        return Spectra.checked(axis, values, sheet.name)
    chosen, _, passed_over = _samples(sheet, numbers, _titles(sheet, columns)[0], range(columns), choice)
    return replace(Spectra.checked(axis, values[chosen], sheet.name), passed_over=passed_over)


def _is_one_spectrum(pieces: FloatArray) -> bool:
    """Whether a few pieces have bands, but not the same ones: the axis is then a smaller detector's."""
    if len(pieces) > 4:
        return False
    points, values = np.linspace(-1, 1, pieces.shape[1]), np.nan_to_num(pieces)
    bands = values - polyval(points, polyfit(points, values.T, 2))
    sizes = np.linalg.norm(bands, axis=1)
    has_bands = (bands[:, 1:] * bands[:, :-1]).sum() > 0.8 * (sizes**2).sum()
    return bool(has_bands and (bands[1:] @ bands[0] < 0.3 * sizes[1:] * sizes[0]).all())
