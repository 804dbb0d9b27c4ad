"""Which row of a sample sheet describes which run of a matrix."""

import re
from collections import defaultdict
from collections.abc import Sequence

from aliquot.kinds.omics.settings import OmicsOptions
from aliquot.study.data import Data
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.omics.readers.matrix import run_name

# Offered in the message only: a join that was guessed could give runs the wrong labels.
_PATTERNS = (
    r"^([^_]+)_",
    r"^(.+)_[^_]+$",
    r"_([^_]+)$",
    r"^X(.+)",
    *(rf"^(?:[^_]+_){{{skipped}}}([^_]+)" for skipped in range(1, 7)),
)


def spelling(name: str) -> str:
    return key(run_name(name))


def run_spellings(sheet: Table) -> set[str]:
    """The values of the columns that could name runs."""
    columns = (set(sheet.text(position)) - {""} for position in range(len(sheet.header)))
    return {spelling(cell) for cells in columns if len(cells) > len(sheet) / 2 for cell in cells}


def best_column(sheet: Table, runs: Sequence[str], first: str | None = None) -> tuple[int, int]:
    """The sheet's column that names the most runs, and how many it names. `first` wins a tie."""
    wanted = list(map(spelling, runs))
    counts = []
    for position in range(len(sheet.header)):
        names = set(map(spelling, sheet.text(position))) - {""}
        counts.append(
            (sum(run in names for run in wanted), bool(first) and sheet.find(first or "") == position)
        )
    best = counts.index(max(counts))
    return best, counts[best][0]


def join(
    sheet: Table, runs: list[str], data: Data, options: OmicsOptions, name: str
) -> tuple[int, list[int]]:
    """The column of names, and each run's row in the sheet, or -1. Several runs may share a row."""
    names = name_parts(options.run_pattern, runs)
    column = (
        sheet.position(options.run_column) if options.run_column else best_column(sheet, names, data.id)[0]
    )
    rows_of, runs_of = defaultdict(list), defaultdict(list)
    for row, cell in enumerate(sheet.text(column)):
        rows_of[spelling(cell)].append(row)
    rows_of.pop("", None)
    for run, cell in enumerate(names):
        runs_of[spelling(cell)].append(run)
    lone_runs = [runs[run] for cell, group in runs_of.items() if cell not in rows_of for run in group]
    lone_rows = [sheet.cells[rows[0], column] for cell, rows in rows_of.items() if cell not in runs_of]
    if len(lone_runs) == len(runs) or (lone_runs and lone_rows):
        raise InputError(
            f"{name} has the runs {listing(lone_runs, 5)}, which {sheet.name} lacks, and its column "
            f"{sheet.header[column]!r} has {listing(lone_rows, 5)}, which the matrix lacks. "
            f"{_remedy(sheet, runs, data)}"
        )
    joined = [-1] * len(runs)
    for cell, rows in rows_of.items():
        group = runs_of.get(cell, [])
        if len(rows) > 1 and group:
            _check_interchangeable(sheet, rows, len(group), column, data, options)
        for turn, run in enumerate(group):
            joined[run] = rows[turn % len(rows)]
    return column, joined


def name_parts(pattern: str | None, runs: Sequence[str]) -> list[str]:
    if not pattern:
        return list(runs)
    return [(match[1] if (match := re.search(pattern, run)) else None) or run for run in runs]


def _check_interchangeable(
    sheet: Table, rows: list[int], runs: int, column: int, data: Data, options: OmicsOptions
) -> None:
    """Runs and rows of one name are paired in their order, which must not decide a label or a patient."""
    roles = [
        role
        for role in (data.label, data.patient, options.replicates)
        if role and sheet.find(role) is not None
    ]
    is_tied = bool(data.patient or options.replicates)
    agree = all(len({key(sheet.cells[row, sheet.position(role)]) for row in rows}) == 1 for role in roles)
    if runs != len(rows) or not agree or not is_tied:
        raise InputError(
            f"{sheet.where(rows[1], column)}: {sheet.cells[rows[1], column]!r} is also in row "
            f"{sheet.lines[rows[0]]}. Give each run one row or, for technical replicates, name the column of "
            "specimens in `prepare.omics.replicates`."
        )


def _remedy(sheet: Table, runs: list[str], data: Data) -> str:
    for pattern in _PATTERNS:
        names = name_parts(pattern, runs)
        column, count = best_column(sheet, names, data.id)
        if count == len(runs) and len(set(names)) >= len(runs) / 4:
            return (
                f"Every run finds a row with `prepare.omics.run_pattern` set to '{pattern}', which takes "
                f"{names[0]!r} out of {runs[0]!r} and looks it up in the column {sheet.header[column]!r}. "
                "Set that if it is right, or add a column of the runs' names to the sheet."
            )
    return (
        "Spell them alike, delete the rows that have no run, or set `prepare.omics.run_pattern` to a regular "
        "expression whose first group is the part of a run's name that the sheet has."
    )
