"""One block of a model's inputs."""

from functools import cached_property

import msgspec
import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.base import Columns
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

    def own_measured(self, measured: FloatArray | None, rows: BoolArray) -> FloatArray | None:
        start, stop = self.measured
        return None if measured is None or stop <= start + 1 else measured[rows, start + 1 : stop]


def has_block(values: FloatArray) -> BoolArray:
    """Which rows of a block's columns hold anything."""
    return ~np.isnan(values).all(axis=1)
