"""The columns under `data.comparators`: existing scores or calls, which the winner is compared with."""

from collections import Counter

import numpy as np

from aliquot.cohort.cohort import Cohort, Finding
from aliquot.study.data import Data
from aliquot_scorer.arrays import StrArray
from aliquot_scorer.errors import InputError, suggestion
from aliquot_scorer.io.cells import censoring_limit, key, parse_number, why_not_a_number
from aliquot_scorer.io.spelling import slips, unify
from aliquot_scorer.io.table import Table
from aliquot_scorer.summaries import FEWEST_PATIENTS

_MOST_LEVELS = 20


def read_comparators(sheet: Table, data: Data) -> StrArray | None:
    """Rows x comparators: a level, a number as Python writes it, or nothing, as for an absent column."""
    columns = [
        [""] * len(sheet) if (position := sheet.find(name)) is None else _cells(sheet, position)
        for name in data.comparators
    ]
    return np.array(columns, dtype=np.str_).T.copy() if columns else None


def require_comparators(sheet: Table, data: Data) -> None:
    """Of each file that is trained on."""
    for name in data.comparators:
        if sheet.find(name) is None:
            raise InputError(
                f"{sheet.name} has no column {name!r}, which `data.comparators` names. "
                f"{suggestion(name, sheet.header)}"
            )
        if key(name) in map(key, data.naming_columns()):
            raise InputError(
                f"{name!r} is the outcome, or names samples or patients, so it is no comparator."
            )
    if len(set(map(key, data.comparators))) < len(data.comparators):
        raise InputError("`data.comparators` names a column twice. Remove the repeat.")


def check_comparators(cohort: Cohort, data: Data) -> list[Finding]:
    findings = []
    for name, cells in zip(
        data.comparators, () if cohort.comparators is None else cohort.comparators.T, strict=True
    ):
        has = cells != ""
        if len(set(cells[has])) < 2 or not are_enough(cohort, has):
            raise InputError(
                f"The comparator {name!r} needs two different values, and one for {FEWEST_PATIENTS} patients "
                "of each outcome. Fill it in, or remove it from `data.comparators`."
            )
        if not has.all():
            findings.append(
                Finding(
                    f"The comparator {name!r} has gaps: it is compared on the other {has.sum():,} samples."
                )
            )
    return findings


def are_enough(cohort: Cohort, has: np.ndarray) -> bool:
    """Whether a comparison on these samples could say anything, and would tell of no few patients."""
    return bool(has.any()) and (
        cohort.target.fewest_patients(cohort.labels[has], cohort.groups[has]) >= FEWEST_PATIENTS
    )


def _cells(sheet: Table, position: int) -> list[str]:
    cells, numbers = sheet.text(position), sheet.parsed(position).copy()
    words = np.flatnonzero(np.isinf(numbers)).tolist()
    # Among numbers, `<0.1` ranks as its limit does. Without them, it is a level such as `<50` beside `>=50`.
    if len(set(numbers[np.isfinite(numbers)])) > len({cells[row] for row in words}):
        for row in words:
            if limit := censoring_limit(cells[row]):
                numbers[row] = parse_number(limit, sheet.decimal)
    if not np.isinf(numbers).any():
        return ["" if np.isnan(number) else repr(number) for number in numbers.tolist()]
    levels = unify(cells)
    counts = Counter(filter(None, levels))
    if len(counts) > _MOST_LEVELS:
        row = int(np.isinf(numbers).argmax())
        raise InputError(
            f"{sheet.where(row, position)}: {why_not_a_number(cells[row])} A comparator holds numbers, or at "
            f"most {_MOST_LEVELS} levels."
        )
    for slip, meant in slips(counts).items():
        raise InputError(
            f"{sheet.where(levels.index(slip), position)}: {slip!r} looks like a slip for {meant!r}. "
            "Correct it."
        )
    return levels
