"""Descriptive tables: a paper's "Table 1"."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from aliquot.report.blocks import TableBlock
from aliquot.report.crowds import hides_each, is_crowd
from aliquot.report.wording import ABSENT, measured, percent
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Preparation

MOST_INPUTS = 200
_MOST_LEVELS = 12
_FEW_VALUES = 3  # a number with no more values than this is a code or a grade


def describe_inputs(
    preparation: Preparation, groups: Mapping[str, FloatArray], caption: str, name: str
) -> TableBlock:
    """Summarise the first inputs of each group's prepared matrix."""
    columns, levels = preparation.columns(), preparation.levels()
    rows: list[Sequence[object]] = []
    for position, column in enumerate(columns.names[:MOST_INPUTS]):
        values = [matrix[:, position] for matrix in groups.values()]
        rows += _rows(columns.title(column), values, levels.get(column))
    header = ["Input", *(f"{group} (n = {len(matrix):,})" for group, matrix in groups.items()), "Missing"]
    caption += " Cells give the median (quartiles), or the count of samples (share of those with a value)."
    if len(columns.names) > MOST_INPUTS:
        caption += f" Only the first {MOST_INPUTS} of {len(columns.names):,} inputs are described."
    return TableBlock(header, rows, caption, name, shown=30)


def describe_crowds(
    preparation: Preparation, groups: Mapping[str, tuple[FloatArray, IntArray]], caption: str, name: str
) -> TableBlock:
    """The same for sharing, from each group's matrix and patients. A quartile can be one patient's value."""
    columns, levels = preparation.columns(), preparation.levels()
    rows: list[Sequence[object]] = []
    for position, column in enumerate(columns.names[:MOST_INPUTS]):
        title = columns.title(column)
        parts = [(matrix[:, position], patients) for matrix, patients in groups.values()]
        if column not in levels:
            rows.append([title, *(_mean(*part) for part in parts)])
        for code, level in enumerate(levels.get(column, ())):
            if any(cells := [_crowds_share(*part, code) for part in parts]):
                rows.append([f"{title}: {level}", *cells])
    header = ["Input", *(f"{group} (n = {len(matrix):,})" for group, (matrix, _) in groups.items())]
    caption += (
        " Cells give the mean (standard deviation), or the count of samples (share of those with a value). "
        "A dash stands for what would describe fewer than five patients."
    )
    if len(columns.names) > MOST_INPUTS:
        caption += f" Only the first {MOST_INPUTS} of {len(columns.names):,} inputs are described."
    return TableBlock(header, rows, caption, name, shown=30)


def _mean(values: FloatArray, patients: IntArray) -> str | None:
    if not hides_each(values, patients):
        return None
    return f"{measured(float(np.nanmean(values)))} ({measured(float(np.nanstd(values)))})"


def _crowds_share(values: FloatArray, patients: IntArray, code: int) -> str | None:
    known = ~np.isnan(values)
    others = patients[known & (values != code)]
    is_shared = is_crowd(patients[values == code]) and (is_crowd(others) or not len(others))
    return _share(values[known], code) if is_shared else None


def _rows(title: str, groups: list[FloatArray], levels: Sequence[str] | None) -> Iterator[list[object]]:
    present = [values[~np.isnan(values)] for values in groups]
    missing = percent(1 - sum(map(len, present)) / sum(map(len, groups)))
    seen, counts = np.unique(np.concatenate(present), return_counts=True)
    if levels is None and len(seen) > _FEW_VALUES:
        yield [title, *map(_quartiles, present), missing]
        return
    commonest = np.sort(seen[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
    for code in commonest[1:] if len(seen) == 2 else commonest:
        level = f"{code:g}" if levels is None else levels[int(code)]
        yield [f"{title}: {level}", *(_share(values, code) for values in present), missing]


def _quartiles(values: FloatArray) -> str:
    if not len(values):
        return ABSENT
    return "{} ({} to {})".format(*map(measured, np.percentile(values, [50, 25, 75])))


def _share(values: FloatArray, code: float) -> str:
    count = int((values == code).sum())
    return f"{count:,} ({percent(count / len(values))})" if len(values) else ABSENT
