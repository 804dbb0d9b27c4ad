"""Named preparations whose matrices lie side by side. A sample that lacks a block has gaps all over it."""

from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from msgspec.structs import replace

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns, Input, InputTraits, Preparation
from aliquot_scorer.kinds.blocks.block import InputBlock, has_block
from aliquot_scorer.summaries import FEWEST_PATIENTS


class BlocksPreparation(Preparation, frozen=True, tag="blocks"):
    blocks: tuple[InputBlock, ...]
    id_column: str | None = None

    @cached_property
    def traits(self) -> InputTraits:  # type: ignore[override]
        each = [block.preparation.traits for block in self.blocks]
        return InputTraits(
            extra=",".join(sorted({own.extra for own in each if own.extra})) or None,
            modules=tuple(sorted({module for own in each for module in own.modules})),
            are_named=all(own.are_named for own in each),
            are_unchanged=all(own.are_unchanged for own in each),
            are_quick=all(own.are_quick for own in each),
            has_manifests=False,
            takes_axis=any(own.takes_axis for own in each),
            whole_sample=None,
            has_pictures=False,
            invitation="Drop a table here, or choose one",
            formats="CSV, TSV or Excel, with one sample a row",
        )

    @cached_property
    def spans(self) -> list[tuple[InputBlock, slice]]:
        """Each block with its columns of the matrix."""
        ends = pairwise(accumulate((len(block.columns.names) for block in self.blocks), initial=0))
        return [(block, slice(*span)) for block, span in zip(self.blocks, ends, strict=True)]

    def columns(self) -> Columns:
        return self._columns

    @cached_property
    def _columns(self) -> Columns:
        each = [(block, block.columns) for block in self.blocks]
        axes = [np.full(len(own.names), np.nan) if own.axis is None else own.axis for _, own in each]
        return Columns(
            tuple(block.prefix + name for block, own in each for name in own.names),
            np.concatenate([own.categorical for _, own in each]),
            None,
            {
                block.prefix + name: block.prefix + title
                for block, own in each
                for name, title in own.titles.items()
            },
            tuple(block.name for block, own in each for _ in own.names),
            np.concatenate(axes),
            {
                block.prefix + name: block.prefix + whole
                for block, own in each
                for name, whole in own.wholes.items()
            },
        )

    def narrowed(self, used: IntArray) -> Self:
        """Without the blocks that are not used. An indivisible one keeps all its columns."""
        kept = []
        for block, span in self.spans:
            if len(own := used[(used >= span.start) & (used < span.stop)] - span.start):
                kept.append(replace(block, preparation=block.preparation.narrowed(own) or block.preparation))
        return replace(self, blocks=tuple(kept))

    def attachments(self) -> dict[str, str]:
        return {name: sha for block in self.blocks for name, sha in block.preparation.attachments().items()}

    def load(self) -> None:
        for block in self.blocks:
            block.preparation.load()

    def levels(self) -> dict[str, tuple[str, ...]]:
        return {
            block.prefix + name: levels
            for block in self.blocks
            for name, levels in block.preparation.levels().items()
        }

    def with_inputs(self, changed: Mapping[str, Input]) -> Self:
        def own(block: InputBlock) -> Preparation:
            names = [name for name in block.preparation.levels() if block.prefix + name in changed]
            inputs = {name: replace(changed[block.prefix + name], name=name) for name in names}
            return block.preparation.with_inputs(inputs) if inputs else block.preparation

        return replace(self, blocks=tuple(replace(block, preparation=own(block)) for block in self.blocks))

    def without_ranges(self) -> Self:
        blocks = (replace(block, preparation=block.preparation.without_ranges()) for block in self.blocks)
        return replace(self, blocks=tuple(blocks))

    def changes_scale(self) -> bool:
        return any(block.preparation.changes_scale() for block in self.blocks)

    def as_given(self, matrix: FloatArray) -> FloatArray:
        return np.hstack([block.preparation.as_given(matrix[:, span]) for block, span in self.spans])

    def with_usual(self, measured: FloatArray | None, groups: IntArray) -> Self:
        if measured is None:
            return self
        blocks = []
        for block in self.blocks:
            present = measured[:, block.measured[0]] == 1
            own = block.preparation
            if present.any():
                own = own.with_usual(block.own_measured(measured, present), groups[present])
            may_lack = len(np.unique(groups[~present])) >= FEWEST_PATIENTS
            blocks.append(replace(block, preparation=own, may_lack=may_lack))
        return replace(self, blocks=tuple(blocks))

    def unfamiliar_reasons(self, matrix: FloatArray, measured: FloatArray | None) -> dict[int, str]:
        reasons = {}
        for block, span in self.spans:
            rows = np.flatnonzero(present := has_block(matrix[:, span]))
            if len(rows):
                own = block.preparation.unfamiliar_reasons(
                    matrix[rows, span], block.own_measured(measured, present)
                )
                reasons |= {int(rows[row]): block.prefix + why for row, why in own.items()}
        return reasons
