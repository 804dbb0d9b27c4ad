"""One block of a model's inputs."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.kinds.single import SinglePreparation


class InputBlock(msgspec.Struct, frozen=True, dict=True):
    name: str
    preparation: SinglePreparation
    prefix: str = ""  # before its columns' names, which another block may have too
    # Its columns of a view's `measured`: first whether the sample has the block, then the block's own.
    measured: tuple[int, int] = (0, 0)
    may_lack: bool = False  # enough training patients lacked it

    @property
    def kind(self) -> str:
        return str(self.preparation.__struct_config__.tag)

    @cached_property
    def columns(self) -> Columns:
        """Without the prefix."""
        return self.preparation.columns()

    @property
    def is_plain(self) -> bool:
        """Whether only a table with a column for each input can hold it."""
        return self.preparation.traits.are_unchanged

    @cached_property
    def fields(self) -> frozenset[str]:
        """Those of a JSON sample that hold its values, in any letter case."""
        whole = self.preparation.traits.whole_sample
        return frozenset(map(key, [whole] if whole else self.columns.names))

    def after_prefix(self, named: Mapping[str, Any]) -> dict[str, Any]:
        """What is named with its prefix, without that."""
        size, prefix = len(self.prefix), self.prefix.casefold()
        return {name[size:]: value for name, value in named.items() if name[:size].casefold() == prefix}

    def is_in_rows(self, table: Table) -> bool:
        """Whether each row of the table is one of its curves."""
        return self.columns.axis is not None and self.preparation.has_rows(table)

    def reading(self, whole: Reading) -> Reading:
        return replace(whole, width=len(self.columns.names), study_id=self.id_column or whole.study_id)

    @property
    def id_column(self) -> str | None:
        return getattr(self.preparation, "id_column", None)

    def own_measured(self, measured: FloatArray | None, rows: BoolArray) -> FloatArray | None:
        start, stop = self.measured
        return None if measured is None or stop <= start + 1 else measured[rows, start + 1 : stop]


def has_block(values: FloatArray) -> BoolArray:
    """Which rows of a block's columns hold anything."""
    return np.asarray(~np.isnan(values).all(axis=1))
