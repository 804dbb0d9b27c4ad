"""Rows of a table as numbers: measurements as they are, categories as codes."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import iadd, itemgetter
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.doubles import doubles
from aliquot_scorer.io.cells import (
    censoring_limit,
    is_gap,
    level_key,
    parse_numbers,
    tidy,
)
from aliquot_scorer.io.table import Table, stream_table
from aliquot_scorer.kinds.base import Batch, Columns, Input, InputTraits, Preparation, Sample
from aliquot_scorer.kinds.named import locate, sample_id, sample_ids, samples_as_table
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.kinds.table.request import NamedValuesSchema


class TablePreparation(Preparation, frozen=True, tag="table"):
    traits: ClassVar[InputTraits] = InputTraits(
        extra=None,
        modules=(),
        are_named=True,
        are_unchanged=True,
        are_quick=True,
        has_manifests=False,
        takes_axis=False,
        whole_sample=None,
        has_pictures=False,
        invitation="Drop a table here, or choose one",
        formats="CSV, TSV or Excel, with one sample a row",
    )

    inputs: tuple[Input, ...]
    id_column: str | None = None
    censored_as_limit: bool = False  # `<0.01` is read as 0.01, and not refused

    def columns(self) -> Columns:
        categorical = np.array([item.levels is not None for item in self.inputs], dtype=bool)
        return Columns(tuple(item.name for item in self.inputs), categorical)

    def from_samples(self, samples: Sequence[Sample]) -> Batch:
        try:
            matrix = self.from_values(reduce(iadd, map(self._take, samples), []))
        except (KeyError, TypeError):
            matrix = None
        if matrix is None:
            return self.from_table(samples_as_table(samples, self.columns().names, self.id_column))
        return Batch([sample_id(sample, self.id_column, row) for row, sample in enumerate(samples)], matrix)

    def from_values(self, values: list[Any]) -> FloatArray | None:
        """Numbers, nulls and known levels, without the way through text."""
        width = len(self.inputs)
        try:
            for column, codes in self._categories:
                values[column::width] = map(codes.__getitem__, values[column::width])
            matrix = doubles(values).reshape(-1, width)
        except (KeyError, TypeError, OverflowError, msgspec.ValidationError):
            return None
        return None if np.count_nonzero(np.isinf(matrix)) else matrix

    def from_file(self, path: Path, name: str, reading: Reading | None = None) -> Iterator[Batch]:
        reading = reading or Reading.of(self)
        for table in stream_table(path, name, self.columns().names, reading.keep_going):
            yield self.from_rows(table, reading)

    def request_schema(self) -> NamedValuesSchema:
        return NamedValuesSchema(self.columns().names, self.levels())

    def levels(self) -> dict[str, tuple[str, ...]]:
        return {item.name: item.levels for item in self.inputs if item.levels}

    def with_inputs(self, changed: Mapping[str, Input]) -> Self:
        inputs = tuple(changed.get(item.name, item) for item in self.inputs)
        return msgspec.structs.replace(self, inputs=inputs)

    def narrowed(self, used: IntArray) -> Self:
        return msgspec.structs.replace(self, inputs=tuple(self.inputs[position] for position in used))

    def from_table(self, table: Table) -> Batch:
        positions = locate(table, [item.name for item in self.inputs])
        matrix = np.empty((len(table), len(self.inputs)))
        unfamiliar: dict[int, str] = {}
        for column, (item, position) in enumerate(zip(self.inputs, positions, strict=True)):
            if item.levels is None:
                matrix[:, column] = measurements(table, position, self.censored_as_limit)
                continue
            cells = table.text(position)
            matrix[:, column] = _codes(cells, item.levels, item.exact)
            for row in np.flatnonzero(np.isinf(matrix[:, column])).tolist():
                matrix[row, column] = np.nan
                unfamiliar.setdefault(row, f"{item.name} is {cells[row][:40]!r}, which training never saw")
        table.check_numbers(matrix, positions)
        return Batch(sample_ids(table, self.id_column), matrix, unfamiliar)

    @cached_property
    def _take(self) -> Callable[[Sample], Any]:
        names = [item.name for item in self.inputs]
        return itemgetter(*names) if len(names) > 1 else lambda sample: [sample[name] for name in names]

    @cached_property
    def _categories(self) -> list[tuple[int, dict[str | None, float]]]:
        """Each one's column and codes."""
        return [
            (column, {None: math.nan, **{level: float(code) for code, level in enumerate(item.levels)}})
            for column, item in enumerate(self.inputs)
            if item.levels is not None
        ]


def measurements(table: Table, position: int, censored_as_limit: bool) -> FloatArray:
    """A column's cells as numbers, with infinity for those that are none."""
    values = table.parsed(position)
    if censored_as_limit and np.isinf(values).any():
        return parse_numbers([censoring_limit(cell) or cell for cell in table.text(position)], table.decimal)
    return values


def _codes(cells: list[str], levels: tuple[str, ...], is_exact: bool) -> list[float]:
    """Each cell's code: NaN for a gap, infinity for an unknown level."""
    exact = {level: code for code, level in enumerate(levels)}
    keys = [] if is_exact else [level_key(level) for level in levels]
    loose = {spelling: code for code, spelling in enumerate(keys) if keys.count(spelling) == 1}
    codes = {
        cell: exact.get(tidy(cell), math.nan if is_gap(cell) else loose.get(level_key(cell), math.inf))
        for cell in set(cells)
    }
    return [codes[cell] for cell in cells]
