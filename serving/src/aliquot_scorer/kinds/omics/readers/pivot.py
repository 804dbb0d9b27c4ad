"""From a row for each sample and analyte to a matrix, a block at a time."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.errors import Faults, InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.allowance import VALUES, spend
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.omics.readers.columns import GENES, first_of, is_decoy
from aliquot_scorer.kinds.omics.readers.matrix import Matrix, run_names

Codes = NDArray[np.int32]


class _Names:
    """Numbers names as they come. Spellings that differ in case or spacing are one name."""

    def __init__(self, is_exact: bool = False) -> None:
        self.names: list[str] = []
        self._key = str if is_exact else key
        self._by_key: dict[str, int] = {}

    def codes(self, cells: list[str]) -> Codes:
        codes = dict.fromkeys(cells, 0)
        for cell in codes:
            codes[cell] = self._by_key.setdefault(self._key(cell), len(self.names))
            if codes[cell] == len(self.names):
                self.names.append(cell)
        return np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))


class Pivot:
    """Of the `described` columns, those with one value for each sample are kept; the `required` must be."""

    def __init__(
        self,
        first: Table,
        sample: Sequence[int],
        analyte: int,
        value: int,
        title: int | None = None,
        described: Iterable[int] = (),
        required: Iterable[str] = (),
    ) -> None:
        self._first, self._sample, self._analyte, self._value = first, sample, analyte, value
        self._title = first_of(first, GENES) if title is None else title
        self._required = {at for column in required if (at := first.find(column)) is not None}
        self._described: dict[int, dict[int, str]] = {
            at: {}
            for at in sorted({*sample, *described, *self._required} - {analyte, value})
            if first.is_named(at)
        }
        self._runs, self._analytes = _Names(), _Names(is_exact=True)  # `Cd4` is not `CD4`
        self._titles: dict[str, str] = {}
        self._decoys: set[str] = set()
        self._cells: list[tuple[Codes, Codes, FloatArray]] = []
        self._count = 0
        self._faults = Faults()

    def add(self, block: Table, is_sound: BoolArray | None = None, zero_is_gap: bool = False) -> None:
        """A sample all of whose rows are unsound is still a sample, without values."""
        with self._faults.noted():
            self._add(block, is_sound, zero_is_gap)
        cells = max(self._count, len(self._runs.names) * len(self._analytes.names))
        limits.check_limit(cells, limits.TABLE_CELLS, "cells", block.name)

    def _add(self, block: Table, is_sound: BoolArray | None, zero_is_gap: bool) -> None:
        has_analyte = block.cells[:, self._analyte] != ""
        if (is_nameless := has_analyte & (block.cells[:, self._sample[0]] == "")).any():
            raise InputError(
                f"{block.where(int(is_nameless.argmax()), self._sample[0])}: the sample has no name. "
                "Name it in each of its rows."
            )
        block = block if has_analyte.all() else block.take(has_analyte)
        runs = self._runs.codes(list(map("_".join, zip(*map(block.text, self._sample), strict=True))))
        self._describe(block, runs.tolist())
        decoy = is_decoy(block, self._analyte)
        self._decoys.update(block.cells[decoy, self._analyte].tolist())
        kept = ~decoy if is_sound is None else ~decoy & is_sound[has_analyte]
        if not kept.all():
            block, runs = block.take(kept), runs[kept]
        names = block.text(self._analyte)
        analytes, values = self._analytes.codes(names), block.numbers([self._value])[:, 0]
        if self._title not in (None, self._analyte):
            self._titles.update(zip(names, block.text(self._title or 0), strict=True))
        is_new = values > 0 if zero_is_gap else ~np.isnan(values)
        # A protein's quantity is repeated in the row of each of its precursors.
        is_new[1:] &= (np.diff(runs) != 0) | (np.diff(analytes) != 0) | (np.diff(values) != 0)
        self._cells.append((runs[is_new], analytes[is_new], values[is_new]))
        self._count += int(is_new.sum())

    def _describe(self, block: Table, runs: list[int]) -> None:
        for position, said in list(self._described.items()):
            for run, cell in dict.fromkeys(zip(runs, block.text(position), strict=True)):
                if is_gap(cell) or key(said.setdefault(run, cell)) == key(cell):
                    continue
                if position in self._required:
                    raise InputError(
                        f"{block.name}, column {block.header[position]!r}: the sample "
                        f"{self._runs.names[run]!r} has both {said[run]!r} and {cell!r}. Correct one."
                    )
                del self._described[position]
                break

    def matrix(self) -> Matrix:
        self._faults.stop()
        runs, analytes, header = self._runs.names, self._analytes.names, self._first.header
        if not runs:
            raise InputError(
                f"{self._first.name} has no values, other than those of controls. Check the export."
            )
        spend(VALUES, len(runs) * len(analytes), self._first.name)
        values = np.full((len(runs), len(analytes)), np.nan)
        for rows, columns, numbers in self._cells:
            values[rows, columns] = numbers
        for rows, columns, numbers in self._cells:
            if (differs := values[rows, columns] != numbers).any():
                row, column = rows[at := differs.argmax()], columns[at]
                raise InputError(
                    f"{self._first.name}: the sample {runs[row]!r} has {analytes[column]!r} more than once, "
                    f"as {numbers[at]:g} and as {values[row, column]:g}. Give each run a name of its own, "
                    "or keep one of the rows."
                )
        described = {
            header[at]: [said.get(run, "") for run in range(len(runs))]
            for at, said in self._described.items()
        }
        if len(self._sample) > 1:
            described = {"_".join(header[at] for at in self._sample) + "_id": runs, **described}
        return Matrix(
            run_names(runs),
            analytes,
            [self._titles.get(name, "") for name in analytes],
            values,
            decoys=len(self._decoys),
            described=described,
        )
