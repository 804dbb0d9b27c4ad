"""Finding named inputs and ids, in a file's table or in samples as JSON gives them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import UNSET

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Sample
from aliquot_scorer.names import row_name

_ID_COLUMNS = ("id", "sample", "sample_id", "sample id")
_GAP_REMEDY = "Add what is missing; null or an empty cell states that a value is unknown."


class MissingInputs(InputError):
    def __init__(self, holder: str, names: Sequence[str]) -> None:
        super().__init__(holder, names)
        self.holder, self.names = holder, names

    def __str__(self) -> str:
        return f"{self.holder} lacks the model's inputs {listing(self.names)}. {_GAP_REMEDY}"


class _Request(Table):
    def where(self, row: int, position: int | None = None) -> str:
        return f"Sample {row + 1}" + ("" if position is None else f", {self.header[position]!r}")


def locate(table: Table, names: Sequence[str]) -> list[int]:
    """Each input's column. An absent one is an error, for it may be a misspelling and not a gap."""
    found = [table.find(name) for name in names]
    if absent := [name for name, position in zip(names, found, strict=True) if position is None]:
        raise MissingInputs(table.name, absent)
    positions = [position for position in found if position is not None]
    if len(set(positions)) < len(positions):
        shared = [
            name for name, position in zip(names, positions, strict=True) if positions.count(position) > 1
        ]
        raise InputError(
            f"{table.name} has one column for the model's inputs {listing(shared)}. {_GAP_REMEDY}"
        )
    return positions


def sample_ids(table: Table, id_column: str | None) -> list[str]:
    """The study's id column, else one that is called so, else the rows' names."""
    for column in filter(None, (id_column, *_ID_COLUMNS)):
        if (position := table.find(column)) is not None:
            return [cell or row for cell, row in zip(table.text(position), table.row_names(), strict=True)]
    return table.row_names()


def sample_id(sample: Sample, id_column: str | None, row: int) -> str:
    return _given_id(sample, id_column) or row_name(row + 1)


def _given_id(sample: Sample, id_column: str | None) -> str:
    return cell_text(sample.get("id", sample.get(id_column or "id")))


def samples_as_table(samples: Sequence[Sample], names: Sequence[str], id_column: str | None) -> Table:
    """The named values of each sample as the cells that a file would hold, so that both are read alike."""
    cells = np.empty((len(samples), len(names) + 1), dtype=object)
    for row, sample in enumerate(samples):
        try:
            values = [sample[name] for name in names]
        except KeyError:
            values = _loosely(sample, names, row)
        cells[row] = [*map(cell_text, values), _given_id(sample, id_column)]
    rows = np.arange(len(samples))
    return _Request("The request", (*names, id_column or "id"), cells, rows, rows + 1)


def cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, int) and value.bit_length() > 1024:
        return "inf"  # too long for a float, and for `str`
    return str(value).upper() if isinstance(value, bool) else str(value).strip()


def cell_texts(values: Sequence[Any]) -> list[str]:
    """Each one's `cell_text`. UNSET is empty."""
    try:
        return list(map(str.strip, values))
    except TypeError:
        return ["" if value is UNSET else cell_text(value) for value in values]


def _loosely(sample: Sample, names: Sequence[str], row: int) -> list[object]:
    wanted = set(names)
    spelled = {key(str(name)): value for name, value in sample.items() if name not in wanted}
    if absent := [name for name in names if name not in sample and key(name) not in spelled]:
        raise MissingInputs(f"Sample {row + 1}", absent)
    return [sample[name] if name in sample else spelled[key(name)] for name in names]
