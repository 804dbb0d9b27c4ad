"""Tables with one spectrum in each row and wavenumbers as column headers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import decimal_mark, parse_numbers
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.spectra.readers.spectra import (
    FEWEST_POINTS,
    MOST_REPEATS,
    Spectra,
    Unit,
    unit_named,
)

# R puts an X before a name that begins with a digit.
_HEADER = re.compile(
    r"""(?:x|w|wn|wavenumber|raman|shift|raman[ _]shift|(?P<wavelength>wl|wavelength))?[ _]?
    (?P<number>[-−]?\d(?:[\d.,]|[ ](?=\d{3}))*(?:e[+-]?\d+)?)
    [ _]? [(\[]? (?:(?P<nm>nm)|cm\^?[-−⁻][1¹]|1/cm)? [)\]]?""",
    re.VERBOSE | re.IGNORECASE,
)
_WRITTEN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")


class AxisColumns(NamedTuple):
    positions: list[int]
    axis: FloatArray
    in_nm: bool


def axis_columns(header: Sequence[str], decimal: str = "") -> AxisColumns:
    """The columns whose header is a point on an axis, such as `1003.5`, `X1003.5` or `1003.5 cm-1`."""
    matches = {position: match for position, cell in enumerate(header) if (match := _HEADER.fullmatch(cell))}
    numbers = [match["number"] for match in matches.values()]
    axis = parse_numbers(numbers, decimal_mark(numbers) or decimal)
    readable = np.isfinite(axis)
    in_nm = any(match["nm"] or match["wavelength"] for match in matches.values())
    positions = np.array(list(matches), dtype=int)[readable].tolist()
    return AxisColumns(positions, axis[readable], in_nm)


def is_axis(values: FloatArray) -> bool:
    """Whether the values run one way, but for a few repeats and steps back where detector windows join."""
    if len(values) < FEWEST_POINTS or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    if (steps == 0).sum() > MOST_REPEATS * len(values):
        return False
    return max((steps >= 0).mean(), (steps <= 0).mean()) > 0.98


def is_mistyped_number(cell: str) -> bool:
    """Of a cell that is no number: whether it was meant as one."""
    return sum(map(str.isdigit, cell)) > len(cell) / 2


def continues(numbers: list[float], last: float, before: float) -> bool:
    """Whether the first of the numbers is the next point of an axis that ends in `before`, `last`."""
    step = last - before
    return bool(numbers and abs(numbers[0] - last - step) <= abs(step) / 4)


def numbers_in(text: str) -> list[float]:
    return [float(number.replace(",", ".")) for number in _WRITTEN_NUMBER.findall(text)]


def wide_spectra(table: Table, ids: Sequence[str], unit: Unit = "cm-1") -> Spectra:
    """`unit` holds unless the headers name one."""
    positions, axis, in_nm = axis_columns(table.header, table.decimal)
    if len(positions) < FEWEST_POINTS:
        raise InputError(
            f"{table.name} has neither wavenumbers as column headers nor a column 'file' that lists spectra. "
            "Head each column of intensities by its wavenumber, such as 1003.5."
        )
    for position in sorted(
        set(range(max(positions[0] - 1, 0), min(positions[-1] + 2, len(table.header)))) - set(positions)
    ):
        title, end = table.header[position], axis[:2] if position < positions[0] else axis[:-3:-1]
        if is_mistyped_number(title) or (table.is_named(position) and continues(numbers_in(title), *end)):
            raise InputError(
                f"{table.name}: the header {title!r} stands among wavenumbers "
                "and is not a number. Correct it."
            )
    corner = table.header[0]  # above the names, it titles the axis
    if positions[0] == 1 and unit_named(corner) == "nm" and not re.search("(?i)laser|excit", corner):
        in_nm = True
    return Spectra.checked(axis, table.numbers(positions), table.name, "nm" if in_nm else unit, ids)
