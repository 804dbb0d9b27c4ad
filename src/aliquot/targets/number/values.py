"""From the label column to numbers, and to the strata that folds keep the mix of."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from aliquot.study.data import Data
from aliquot.targets.classes.labels import STAND_INS, unknown_labels
from aliquot_scorer.arrays import FloatArray, StrArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import censoring_limit, key, parse_numbers, why_not_a_number
from aliquot_scorer.io.table import Table
from aliquot_scorer.summaries import FEWEST_PATIENTS
from aliquot_scorer.targets.number import split_unit

MANY_VALUES = 10  # different numbers, beyond which they look like a quantity and not like grades
_LARGEST = 1e9  # beyond it, float64 cannot keep the graph within 1e-6 of the model
_FAR = 3  # ranges of the other values, beyond which a 999 is a code


class Values(NamedTuple):
    numbers: FloatArray  # NaN for a row without one
    unit: str
    notes: list[str]


def read_values(sheet: Table, data: Data, known_unit: str | None) -> Values:
    """`known_unit` is that of training, when the cohort is an external one."""
    column, notes = sheet.position(data.label), []
    given = sheet.text(column)
    cells, unit = _without_unit(given, sheet, column, known_unit)
    if unit and not known_unit:
        notes.append(f"The outcome is in {unit}, as its cells say.")
    limits = [censoring_limit(cell) for cell in cells]
    if any(limits) and not data.censored_as_limit:
        row = next(row for row, limit in enumerate(limits) if limit)
        raise InputError(
            f"{sheet.where(row, column)}: {given[row]!r} is only a limit, not the value. Replace it "
            "by a number, empty the cell, or set `data.censored_as_limit` to take each limit as the value."
        )
    if count := sum(map(bool, limits)):
        notes.append(
            f"Outcomes that are only a limit ({count:,}) count as that limit, which biases the errors."
        )
    numbers = parse_numbers([limit or cell for limit, cell in zip(limits, cells, strict=True)], sheet.decimal)
    unknown = unknown_labels(set(cells))
    for row in np.flatnonzero(np.isinf(numbers)).tolist():
        if cells[row] not in unknown:
            words = (
                "" if np.isfinite(numbers).any() else " For words, `data.target` is `classes` or `ordered`."
            )
            raise InputError(f"{sheet.where(row, column)}: {why_not_a_number(given[row])}{words}")
        numbers[row] = np.nan
    _check(numbers, given, sheet, column)
    return Values(numbers, unit, notes)


def stratum_edges(numbers: FloatArray, patients: StrArray, where: str) -> tuple[float, ...]:
    """Between the thirds or, where ties or few patients forbid that, between two parts."""
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) == 1:
        raise InputError(f"{where}: every outcome is {distinct[0]:g}, so there is nothing to predict.")
    if len(distinct) == 2:
        raise InputError(f"{where}: the outcome has only two values. Set `data.target` to `classes`.")
    between, below = (distinct[1:] + distinct[:-1]) / 2, counts.cumsum()[:-1] / len(numbers)
    for shares in ([1 / 3, 2 / 3], [1 / 2]):
        edges = np.unique([between[np.abs(below - share).argmin()] for share in shares])
        strata = np.searchsorted(edges, numbers)
        if all(len(set(patients[strata == each])) >= FEWEST_PATIENTS for each in range(len(edges) + 1)):
            return tuple(edges.tolist())
    raise InputError(
        f"{where}: too few patients differ in the outcome. It takes {FEWEST_PATIENTS} with a lower value and "
        f"{FEWEST_PATIENTS} with a higher one."
    )


def _without_unit(cells: list[str], sheet: Table, column: int, known: str | None) -> tuple[list[str], str]:
    """A unit is taken off only if most cells have it: else a letter after a number is more likely a slip."""
    signs = [cell[: len(cell) - len(cell.lstrip("<>=≤≥ "))] for cell in cells]
    parts = [split_unit(cell[len(sign) :]) for sign, cell in zip(signs, cells, strict=True)]
    units = Counter(unit for _, unit in parts if unit)
    if not known and 2 * units.total() <= sum(any(map(str.isdigit, cell)) for cell in cells):
        return cells, ""
    usual = known or units.most_common(1)[0][0]
    for row, (_, unit) in enumerate(parts):
        if unit and key(unit) != key(usual):
            raise InputError(
                f"{sheet.where(row, column)}: {cells[row]!r} is not in {usual}, as the other outcomes are. "
                "Convert all to one unit."
            )
    return [sign + number for sign, (number, _) in zip(signs, parts, strict=True)], usual


def _check(numbers: FloatArray, cells: list[str], sheet: Table, column: int) -> None:
    if np.isnan(numbers).all():
        raise InputError(f"{sheet.where(0, column)}: no row has a value. Check `data.label`.")
    is_code = np.isin(numbers, list(STAND_INS))
    if len(others := numbers[~is_code & ~np.isnan(numbers)]) >= FEWEST_PATIENTS:
        reach = _FAR * np.ptp(others)
        is_far = (numbers > others.max() + reach) | (
            (numbers < others.min() - reach) | (numbers < 0) & (others.min() >= 0)
        )
        if len(rows := np.flatnonzero(is_code & is_far)):
            raise InputError(
                f"{sheet.where(rows[0], column)}: {cells[rows[0]]!r} lies far from all other outcomes, and "
                "looks like a code for an unknown one. Empty the cell."
            )
    if len(rows := np.flatnonzero(np.abs(numbers) > _LARGEST)):
        raise InputError(
            f"{sheet.where(rows[0], column)}: {cells[rows[0]]!r} is beyond the limit of {_LARGEST:g}. "
            "Give the outcome in a larger unit, or as its logarithm."
        )
