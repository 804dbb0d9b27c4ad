"""Named preparations whose matrices lie side by side. A sample that lacks a block has gaps all over it."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table, stream_table
from aliquot_scorer.kinds.base import Batch, Columns, Input, InputTraits, Preparation, Sample
from aliquot_scorer.kinds.blocks.block import InputBlock, has_block
from aliquot_scorer.kinds.blocks.request import BlocksSchema
from aliquot_scorer.kinds.named import MissingInputs, sample_id, sample_ids
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.summaries import FEWEST_PATIENTS


class BlocksPreparation(Preparation, frozen=True, tag="blocks"):
    blocks: tuple[InputBlock, ...]
    id_column: str | None = None
    unused: tuple[str, ...] = ()  # the study's other blocks, which are not asked for
    shared: tuple[str, ...] = ()  # inputs that such a block has too, so that they do not tell whose a file is
    read: tuple[str, ...] | None = None  # while one file is read: the blocks that it is known to hold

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
            whole_sample=next(
                (
                    b.prefix + own.whole_sample
                    for b, own in zip(self.blocks, each, strict=True)
                    if own.whole_sample
                ),
                None,
            ),
            has_pictures=any(own.has_pictures for own in each),
            invitation="Drop the blocks' files here, or choose them",
            formats="Their samples are joined by id or patient",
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
        names = {block.name for block in kept}
        unused = (*self.unused, *(block.name for block in self.blocks if block.name not in names))
        shared = {field for block in kept for field in block.fields} & self._shared
        return replace(self, blocks=tuple(kept), unused=unused, shared=tuple(sorted(shared)))

    def request_schema(self) -> BlocksSchema:
        return BlocksSchema(self.spans)

    @cached_property
    def _shared(self) -> frozenset[str]:
        counts = Counter(field for block in self.blocks for field in block.fields)
        return frozenset([*self.shared, *(field for field, count in counts.items() if count > 1)])

    @cached_property
    def expected(self) -> frozenset[str]:
        """The names by which a file's header is known."""
        named = [block for block in self.blocks if block.preparation.traits.are_named]
        return frozenset(
            lead + name for block in named for name in block.columns.names for lead in ("", block.prefix)
        )

    def _own(self, block: InputBlock, named: Mapping[str, Any], keys: Collection[str]) -> Mapping[str, Any]:
        """A block's part of a sample or of a header, whose `keys` are given. Empty if it has none."""
        if block.prefix and (own := block.after_prefix(named)):
            return own
        if block.prefix and self.read is None:
            return named if any(each not in self._shared for each in block.fields.intersection(keys)) else {}
        return {} if block.fields.isdisjoint(keys) else named

    def counts_in(self, header: Sequence[str]) -> dict[str, int]:
        """How many of each block's named inputs a table has."""
        columns, keys = dict.fromkeys(header), set(map(key, header))
        return {
            block.name: len(block.fields.intersection(map(key, self._own(block, columns, keys))))
            for block in self.blocks
            if block.preparation.traits.are_named
        }

    def reading_only(self, blocks: Sequence[InputBlock]) -> Self:
        return replace(self, read=tuple(block.name for block in blocks))

    def from_samples(self, samples: Sequence[Sample]) -> Batch:
        """A block's fields may also stand in an object under its name, where null says that it is missing."""
        given: list[dict[int, Sample]] = [{} for _ in self.blocks]
        for row, sample in enumerate(samples):
            keys, is_told = set(map(key, sample)), False
            for block, own in zip(self.blocks, given, strict=True):
                nested = sample.get(block.name)
                fields = nested if isinstance(nested, Mapping) else self._own(block, sample, keys)
                is_told |= bool(fields) or block.name in sample
                whole = block.preparation.traits.whole_sample
                if fields and not (whole and fields.get(whole, True) is None):
                    own[row] = fields
            if not is_told:
                raise MissingInputs(f"Sample {row + 1}", list(self.request_schema().properties()))
        ids = [sample_id(sample, self.id_column, row) for row, sample in enumerate(samples)]
        return self._gathered(
            ids,
            [
                (
                    block,
                    list(own),
                    block.preparation.from_samples([{**each, "id": ids[row]} for row, each in own.items()]),
                )
                for block, own in zip(self.blocks, given, strict=True)
                if own
            ],
        )

    def from_file(self, path: Path, name: str, reading: Reading | None = None) -> Iterator[Batch]:
        """Of one table. `BlocksIntake` reads the other files."""
        reading = reading or Reading.of(self)
        for table in stream_table(path, name, self.expected, reading.keep_going):
            yield self.from_rows(table, reading)

    def from_rows(self, table: Table, reading: Reading) -> Batch:
        columns = (reading.study_id, *(block.id_column for block in self.blocks))
        column = next((each for each in columns if each and table.find(each) is not None), None)
        return reading.table(table, self.from_table, sample_ids(table, column))

    def from_table(self, table: Table) -> Batch:
        columns = {name: position for position, name in enumerate(table.header)}
        keys, parts = set(map(key, columns)), []
        for block in self.blocks:
            if self.read is not None and block.name not in self.read:
                continue
            if block.is_in_rows(table):
                batch = block.preparation.from_rows(table, Reading.of(block.preparation))
            elif own := self._own(block, columns, keys) or (columns if self.read else {}):
                cells = table.cells[:, list(own.values())]
                batch = block.preparation.from_table(
                    dataclasses.replace(table, header=tuple(own), cells=cells)
                )
            else:
                continue
            parts.append((block, list(range(len(table))), batch))
        if not parts:
            raise MissingInputs(table.name, list(self.request_schema().properties()))
        return self._gathered(sample_ids(table, self.id_column), parts)

    def widened(self, batch: Batch, block: InputBlock) -> Batch:
        """One block's samples, with gaps for the others."""
        whole = self._gathered(batch.ids, [(block, list(range(len(batch.ids))), batch)])
        return dataclasses.replace(whole, keeps_going=batch.keeps_going, about=batch.about)

    def _gathered(self, ids: list[str], parts: Sequence[tuple[InputBlock, list[int], Batch]]) -> Batch:
        matrix, spans = (
            np.full((len(ids), len(self._columns.names)), np.nan),
            {b.name: s for b, s in self.spans},
        )
        unfamiliar, refusals = dict[int, str](), dict[int, str]()
        for block, rows, batch in parts:
            matrix[rows, spans[block.name]] = batch.matrix
            present = has_block(batch.matrix)
            unfamiliar |= {
                rows[row]: block.prefix + why
                for row, why in batch.unfamiliar.items()
                if present[row] or block.is_plain
            }
            refusals |= {rows[row]: why for row, why in batch.refusals.items()}
        return Batch(ids, matrix, unfamiliar, refusals)

    def lacking(self, matrix: FloatArray) -> dict[int, tuple[str, ...]]:
        found: dict[int, tuple[str, ...]] = {}
        for block, span in self.spans:
            for row in np.flatnonzero(~has_block(matrix[:, span])).tolist():
                found[row] = (*found.get(row, ()), block.name)
        return found

    def why_lacking(self, names: tuple[str, ...]) -> str | None:
        if len(names) == len(self.blocks) and all(block.may_lack for block in self.blocks):
            return "it lacks every block that the model reads"
        if needed := [block.name for block in self.blocks if block.name in names and not block.may_lack]:
            return f"it lacks {listing(needed)}, which all or nearly all training patients had"
        return None

    def picture(self, path: Path, name: str, sample: str | None) -> bytes:
        block = next(block for block in self.blocks if block.preparation.traits.has_pictures)
        return block.preparation.picture(path, name, sample)

    def has_maps(self, path: Path, name: str) -> bool:
        return any(block.preparation.has_maps(path, name) for block in self.blocks)

    def write_maps(self, path: Path, results: Sequence[Any], folder: Path) -> str | None:
        block = next(block for block in self.blocks if block.preparation.has_maps(path, path.name))
        return block.preparation.write_maps(path, results, folder)

    def attachments(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for block in self.blocks:
            for name, sha256 in block.preparation.attachments().items():
                if found.setdefault(name, sha256) != sha256:
                    raise InputError(
                        f"A model holds one {name}, and its blocks have two. Give them the same."
                    )
        return found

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
        reasons: dict[int, str] = {}
        for block, span in self.spans:
            rows = np.flatnonzero(present := has_block(matrix[:, span]))
            if len(rows):
                own = block.preparation.unfamiliar_reasons(
                    matrix[rows, span], block.own_measured(measured, present)
                )
                reasons |= {int(rows[row]): block.prefix + why for row, why in own.items()}
        lacking = self.lacking(matrix).items()
        return reasons | {row: why for row, names in lacking if (why := self.why_lacking(names))}
