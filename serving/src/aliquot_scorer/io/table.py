"""Tables with a header, from text and binary files as people save them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.errors import Faults, InputError, RefusedRows, listing, suggestion
from aliquot_scorer.io import limits
from aliquot_scorer.io.cells import decimal_mark, key, parse_numbers, tidy, why_not_a_number
from aliquot_scorer.io.databases import plain_head
from aliquot_scorer.io.margins import is_units, without_totals
from aliquot_scorer.io.rows import HEAD_ROWS, Row, read_rows
from aliquot_scorer.names import row_name

_BLOCK_CELLS = 200_000
_UNNAMED = "unnamed column "
_MOST_UNNAMED = 50
_MOST_OF_A_ROW = 5  # faults that are named


@dataclass(frozen=True)
class Table:
    """A table's cells as text. Columns are found by name, whatever its letter case and spacing."""

    name: str  # what its user calls the file
    header: tuple[str, ...]
    cells: NDArray[Any]  # rows x columns of stripped text
    rows: IntArray  # 0-based data rows; blank rows and units do not count
    lines: IntArray  # the rows' numbers as an editor shows them
    decimal: str = ""  # the decimal mark, if the file shows it
    faults: Mapping[int, str] = field(default_factory=dict)  # with `keep_going`: rows left empty, and why

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: IntArray | BoolArray) -> Self:
        return replace(self, cells=self.cells[rows], rows=self.rows[rows], lines=self.lines[rows], faults={})

    def row_names(self) -> list[str]:
        """What stands in for ids."""
        return list(map(row_name, self.lines.tolist()))

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, column in enumerate(self.header):
            positions.setdefault(key(column), []).append(position)
        return positions

    def find(self, column: str) -> int | None:
        matches = self._by_key.get(key(column), [])
        if len(matches) > 1:
            exact = [position for position in matches if self.header[position] == tidy(column)]
            if not exact:
                found = listing(self.header[position] for position in matches)
                raise InputError(f"{self.name}: {column!r} could be any of the columns {found}. Rename one.")
            return exact[0]
        return matches[0] if matches else None

    def position(self, column: str) -> int:
        if (position := self.find(column)) is None:
            raise InputError(f"{self.name} has no column {column!r}. {suggestion(column, self.header)}")
        return position

    def is_named(self, position: int) -> bool:
        return not self.header[position].startswith(_UNNAMED)

    def text(self, column: str | int) -> list[str]:
        position = self.position(column) if isinstance(column, str) else column
        return self.cells[:, position].tolist()

    @cached_property
    def _parsed(self) -> dict[int, FloatArray]:
        return {}

    def holds_fractions(self, position: int) -> bool:
        values = self.parsed(position)
        return bool(not np.isinf(values).any() and (values % 1 > 0).any())

    def parsed(self, position: int) -> FloatArray:
        """`parse_numbers` of a column, kept because settling its type and preparing it both ask."""
        if position not in self._parsed:
            self._parsed[position] = parse_numbers(self.text(position), self.decimal)
        return self._parsed[position]

    def numbers(self, positions: Sequence[int]) -> FloatArray:
        """The columns as a matrix with NaN for gaps. Any other cell that is no number is an error."""
        matrix = np.empty((len(self), len(positions)))
        for column, position in enumerate(positions):
            matrix[:, column] = parse_numbers(self.text(position), self.decimal)
        self.check_numbers(matrix, positions)
        return matrix

    def check_numbers(self, matrix: FloatArray, positions: Sequence[int]) -> None:
        """Refuse the rows in which a column at `positions` was parsed as no number."""
        if (unread := np.isinf(matrix)).any():
            rows = np.flatnonzero(unread.any(axis=1)).tolist()
            columns = np.asarray(positions)
            raise RefusedRows({row: self._not_numbers(row, columns[unread[row]].tolist()) for row in rows})

    def _not_numbers(self, row: int, positions: list[int]) -> str:
        first, *others = positions
        cells = [f"{self.header[at]!r} ({self.cells[row, at][:40]!r})" for at in others[:_MOST_OF_A_ROW]]
        rest = f" and {len(others) - len(cells)} more" * (len(others) > len(cells))
        also = f" Nor does this row hold a number in {', '.join(cells)}{rest}." * bool(others)
        return f"{self.where(row, first)}: {why_not_a_number(self.cells[row, first])}{also}"

    def where(self, row: int, position: int | None = None) -> str:
        """The start of a message about a row or a cell."""
        column = "" if position is None else f", column {self.header[position]!r}"
        return f"{self.name}, row {self.lines[row]}{column}"


def read_table(path: Path, name: str, expect: Collection[str] = (), keep_going: bool = False) -> Table:
    """The whole table. Names that the caller `expect`s help to find the header and the worksheet."""
    return whole_table(stream_table(path, name, expect, keep_going))


def whole_table(stream: Iterator[Table]) -> Table:
    blocks, cells = [], 0
    for block in stream:
        blocks.append(block)
        cells += block.cells.size
        limits.check_limit(cells, limits.TABLE_CELLS, "cells", block.name, "Leave out some rows or columns.")
    return replace(
        blocks[0],
        cells=np.concatenate([block.cells for block in blocks]),
        rows=np.concatenate([block.rows for block in blocks]),
        lines=np.concatenate([block.lines for block in blocks]),
        faults={int(block.rows[at]): why for block in blocks for at, why in block.faults.items()},
    )


def stream_table(
    path: Path, name: str, expect: Collection[str] = (), keep_going: bool = False
) -> Iterator[Table]:
    """The table in blocks of rows, in flat memory. There is at least one, and none is empty."""
    separator, rows = read_rows(path, name, expect)
    return tables_from_rows(rows, separator, name, expect, keep_going)


def tables_from_rows(
    rows: Iterator[Row], separator: str, name: str, expect: Collection[str] = (), keep_going: bool = False
) -> Iterator[Table]:
    head = plain_head(first_rows(rows))
    start = _header_position(head, expect) if head else 0
    body = head[start + 1 :]
    if not body:
        raise InputError(f"{name} has no rows of data below a header. Check that it is the right file.")
    header, needed = _header(head[start], body, separator, name)
    decimal = _decimal(body, separator)
    if is_units(body[0], body[1:], decimal):
        del body[0]
    rows, done, ragged = without_totals(chain(body, rows), decimal), 0, Faults()
    # Cells are read by column, which is slow for a few rows; so a wide table's blocks are larger.
    size = min(max(50, _BLOCK_CELLS // len(header)), 10 * _BLOCK_CELLS // len(header) + 1)
    while block := list(islice(rows, size)):
        cells, faults = [row[1] for row in block], {}
        for at in [at for at, row in enumerate(cells) if len(row) != len(header)]:
            try:
                cells[at] = _fit(block[at], header, needed, name)
            except InputError as error:
                if not keep_going:
                    ragged.add(error)
                cells[at], faults[at] = [""] * len(header), str(error)
        if ragged:
            continue
        lines = np.array([number for number, _ in block])
        text = np.array(cells, dtype=np.dtypes.StringDType())
        yield Table(name, header, text, np.arange(done, done + len(block)), lines, decimal, faults)
        done += len(block)
    ragged.stop()


def first_rows(rows: Iterator[Row]) -> list[Row]:
    head, cells = [], 0
    for row in rows:
        head.append(row)
        cells += len(row[1])
        if len(head) >= HEAD_ROWS or cells > 5 * _BLOCK_CELLS:
            break
    return head


def _header_position(head: list[Row], expect: Collection[str]) -> int:
    """Titles and notes above a header fill few of the table's columns, and name none of them."""
    filled = [len(cells) - cells.count("") for _, cells in head]
    most = max(filled)
    wide = [position for position, count in enumerate(filled) if count > most / 2]
    full = next(position for position in wide if filled[position] >= most - 1)
    wanted = {key(column) for column in expect}

    def named(position: int) -> int:
        cells = head[position][1]
        if position != wide[0]:
            # An analyte that no run detected has an expected name and no number, but few words.
            values, first = parse_numbers(cells), parse_numbers(head[wide[0]][1])
            if np.isfinite(values).any() or np.isinf(values).sum() < np.isinf(first).sum():
                return 0
        return len(wanted.intersection(map(key, cells)))

    # Above a narrow table even a title looks full, so the row after it is a choice too.
    return max(wide[: wide.index(full) + 2], key=named) if wanted else wide[0]


def _header(row: Row, body: list[Row], separator: str, name: str) -> tuple[tuple[str, ...], int]:
    """The column names, and how many cells a row needs to reach the last named column."""
    number, cells = row
    names = [tidy(cell) for cell in cells]
    is_short = all(len(other) == len(names) + 1 for _, other in body) and any(other[-1] for _, other in body)
    if is_short and separator != ",":
        names.insert(0, "")  # R writes no header cell above its row names
    if repeated := [column for column, count in Counter(names).items() if column and count > 1]:
        raise InputError(
            f"{name}, row {number}: the header has {listing(repeated)} more than once. "
            "Give each column a name of its own, in one header row."
        )
    needed = max((position + 1 for position, column in enumerate(names) if column), default=0)
    del names[needed + _MOST_UNNAMED :]  # a spreadsheet may save thousands of empty columns
    return tuple(column or f"{_UNNAMED}{position + 1}" for position, column in enumerate(names)), needed


def _decimal(body: list[Row], separator: str) -> str:
    if not separator:
        return ""  # a workbook's numbers have points, which says nothing of a `1,234` that it holds as text
    shown = decimal_mark(chain.from_iterable(cells[:300] for _, cells in body))
    # A comma-separated file has points; a few quoted decimal commas speak for their own column only.
    return "" if separator == "," and shown == "," else shown


def _fit(row: Row, header: tuple[str, ...], needed: int, name: str) -> list[str]:
    number, cells = row
    if len(cells) >= needed and not any(cells[len(header) :]):
        return (cells + [""] * len(header))[: len(header)]
    remedy = (
        "If the file was cut short, copy it again; if the row is a note, delete it."
        if len(cells) < needed
        else "Put quotation marks around a cell that holds the separator."
    )
    raise InputError(
        f"{name}, row {number} has {len(cells)} cells, but the header has {len(header)}. {remedy}"
    )
