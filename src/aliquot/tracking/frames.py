"""Scoring a DataFrame. Its rows are known, so none is taken for a title, a total or a blank line."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from pandas import DataFrame, Index

from aliquot_scorer.errors import InputError
from aliquot_scorer.intake import Intake, Item
from aliquot_scorer.io.cells import tidy
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Batch, joined
from aliquot_scorer.kinds.named import cell_text
from aliquot_scorer.movement import moved, warn_of, watched
from aliquot_scorer.names import Place, row_name
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.base import Result

_NAME = "The DataFrame"
_BLOCK_CELLS = 1_000_000


def score_frame(
    scorer: Scorer,
    frame: DataFrame,
    id_column: str | None,
    keep_going: bool,
    unit: str | None = None,
    unit_column: str | None = None,
) -> DataFrame:
    """A row for each row or, if the caller declares units, for each of those."""
    pools = unit is not None or unit_column is not None
    intake, whole = scorer.intake(id_column, keep_going, pools, unit, unit_column), _with_named_index(frame)
    if not len(frame):
        return as_frame(scorer, [], frame.index, pools)
    if unit_column and _as_table(whole.iloc[:1], 0).find(unit_column) is None:
        raise InputError(f"{_NAME} has no column {unit_column!r}, which was named as that of the units.")
    head = _as_table(whole.iloc[:1], 0)
    if scorer.preparation.is_manifest(head) or scorer.preparation.traits.whole_sample in head.header:
        batch = _whole_samples(scorer.intake(id_column, True, pools, unit, unit_column), whole)
        is_blank = frame.isna().all(axis=1).to_numpy()
        if not keep_going and (faults := [why for row, why in batch.refusals.items() if not is_blank[row]]):
            raise InputError(faults[0])
    elif scorer.preparation.has_rows(head):
        size = max(50, _BLOCK_CELLS // len(head.header))
        tables = (_as_table(whole.iloc[start : start + size], start) for start in range(0, len(whole), size))
        batch = joined([scorer.preparation.from_rows(table, intake.reading) for table in tables])
    else:
        return _by_columns(scorer, intake, whole)
    if pools:
        return _of_units(scorer, [intake.in_units(replace(batch, keeps_going=keep_going))])
    ids = [
        row_name(label) if isinstance(name, Place) else name
        for name, label in zip(batch.ids, frame.index, strict=True)
    ]
    warn_of(moved(scorer, batch))
    return as_frame(scorer, scorer.score(replace(batch, ids=ids)), frame.index)


def as_frame(
    scorer: Scorer, results: Iterable[Result], index: Index | None = None, of_units: bool = False
) -> DataFrame:
    columns, rows = scorer.table(results, of_units)
    return DataFrame(list(rows), index, columns)


def _of_units(scorer: Scorer, batches: Iterable[Batch]) -> DataFrame:
    """Their names index the answers, so none aligns with a row of the samples."""
    results = scorer.score_units(batches)
    return as_frame(scorer, results, Index([result.id for result in results]), of_units=True)


def whole_table(frame: DataFrame) -> Table:
    return _as_table(_with_named_index(frame), 0)


def _with_named_index(frame: DataFrame) -> DataFrame:
    """A named level of the index is a column too, as it may be the id."""
    whole = frame.copy(deep=False)
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in whole.columns:
            whole.insert(0, name, frame.index.get_level_values(level))
    return whole


def _as_table(frame: DataFrame, start: int) -> Table:
    header = tuple(tidy(str(column)) for column in frame.columns)
    if len(set(header)) < len(header):
        raise InputError(f"{_NAME} has two columns of one name. Rename one.")
    values = frame.astype(object).where(frame.notna(), None).to_numpy()
    cells = np.frompyfunc(_cell, 1, 1)(values)
    return Table(_NAME, header, cells, start + np.arange(len(frame)), frame.index.to_numpy())


def _cell(value: object) -> str:
    """One gap turns a column of whole numbers into floats, and the id 7 must not become 7.0."""
    return cell_text(value).removesuffix(".0") if isinstance(value, float) else cell_text(value)


def _whole_samples(intake: Intake, frame: DataFrame) -> Batch:
    if intake.preparation.traits.whole_sample in frame.columns:
        return intake.samples(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    sheet, batches = _as_table(frame, 0), []
    for row, item in enumerate(intake.listed(sheet, Path())):
        batches.append(joined(list(intake.batches(item))))
        if len(batches[-1].ids) > 1 and not intake.reading.units:
            raise InputError(
                f"{sheet.where(row)}: {item.name} holds several samples, and a row has one answer. "
                "Save the manifest, and give its path."
            )
    return joined(batches)


def _by_columns(scorer: Scorer, intake: Intake, frame: DataFrame) -> DataFrame:
    """A matrix whose columns are the samples. Their names index the answers, so none aligns with a row."""
    with tempfile.TemporaryDirectory() as scratch:
        frame.to_csv(file := Path(scratch) / "frame.csv", index=False)
        batches = intake.batches(Item(file, _NAME))
        if intake.reading.units:
            return _of_units(scorer, batches)
        results = [result for batch in watched(scorer, batches) for result in scorer.score(batch)]
    return as_frame(scorer, results, Index([result.id for result in results]))
