"""Several files, or files and a form, as one batch of samples with all their blocks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import cast

from aliquot_scorer.errors import InputError
from aliquot_scorer.intake import Intake, Item
from aliquot_scorer.io import manifest
from aliquot_scorer.io.allowance import check_wanted
from aliquot_scorer.io.limits import check_file
from aliquot_scorer.kinds.base import Batch, NamedFile, Sample, joined
from aliquot_scorer.kinds.blocks.block import InputBlock
from aliquot_scorer.kinds.blocks.join import Side, beside, merged, stacked
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation
from aliquot_scorer.kinds.blocks.sorting import GivenFile, SortedFile, named_file, sorted_files


@dataclass(frozen=True, kw_only=True)
class Piece(Item):
    """What one file, or one row of a manifest, holds of some blocks."""

    file: SortedFile
    row: Batch | None = None  # the named values in its row of a manifest

    @property
    def blocks(self) -> tuple[str, ...]:
        return tuple(block.name for block in (*self.file.in_columns, self.file.whole) if block)


@dataclass(frozen=True, kw_only=True)
class Pieces(Item):
    """Pieces of different blocks, which must all be read before any sample is whole."""

    pieces: Sequence[Piece]
    form: Sample | None = None  # named values that the sender says are of the same patient


class BlocksIntake(Intake):
    @property
    def _whole(self) -> BlocksPreparation:
        return cast(BlocksPreparation, self.preparation)

    def items(self, paths: Sequence[NamedFile], axis: NamedFile | None = None) -> list[Item]:
        files = [named_file(self._whole, *each) for each in paths]
        for given in files:
            if not given.path.is_dir():
                check_file(given.path, given.name)
        loose = defaultdict(list)
        pieces: list[Piece] = []
        for file in self._sorted(files, axis):
            if file.whole and not file.in_columns:  # together, as one may be another's axis
                loose[file.whole.name].append(file)
            else:
                pieces += self._pieces(file, axis)
        for own in loose.values():
            block = cast(InputBlock, own[0].whole)
            items = self._of(block).items([(each.path, each.name) for each in own], _axis(block, axis))
            pieces += [Piece(**vars(item), file=own[0]) for item in items]
        return self._together(pieces)

    def uploaded(self, files: Sequence[GivenFile], axis: NamedFile | None, form: Sample | None) -> list[Item]:
        """No file is taken for a manifest, which could name any file of the server's."""
        pieces = [
            Piece(file.path, file.name, _axis(file.whole, axis), file=file)
            for file in self._sorted(files, axis)
        ]
        return self._together(pieces, form)

    def _sorted(self, files: Sequence[GivenFile], axis: NamedFile | None) -> list[SortedFile]:
        found, idle = sorted_files(self._whole, files)
        self.unused.extend(idle)
        if axis and not any(_axis(file.whole, axis) for file in found):
            raise InputError(f"{axis[1]} is given as an axis, but no spectra are. Leave it out.")
        return found

    def _pieces(self, file: SortedFile, axis: NamedFile | None) -> Iterator[Piece]:
        sheet = file.whole and manifest.read_manifest(
            file.path, file.name, file.whole.preparation.is_manifest
        )
        if not (file.whole and sheet):
            yield Piece(file.path, file.name, _axis(file.whole, axis), file=file)
            return
        values = self._whole.reading_only(file.in_columns).from_rows(sheet, self.reading)
        for row, item in enumerate(
            self._of(file.whole).listed(sheet, file.path.parent, _axis(file.whole, axis))
        ):
            yield Piece(**vars(item), file=file, row=values.take([row]))

    def _together(self, pieces: list[Piece], form: Sample | None = None) -> list[Item]:
        if form is None and len({piece.blocks for piece in pieces}) == 1:
            return list(pieces)
        with_maps = [each for each in pieces if self._whole.has_maps(each.path, each.name)]
        lead = (
            with_maps[0]
            if len(with_maps) == 1
            else next((p for p in pieces if p not in with_maps), pieces[0])
        )
        return [Pieces(lead.path, lead.name, pieces=pieces, form=form)]

    def batches(self, item: Item, is_one_of_several: bool = False) -> Iterator[Batch]:
        if isinstance(item, Piece):
            yield from self._batches(item, is_one_of_several)
        elif isinstance(item, Pieces):
            yield self._joined(item)
        else:
            for each in self.uploaded([GivenFile(item.path, item.name)], item.axis, None):
                yield from self.batches(each, is_one_of_several)

    def _batches(self, piece: Piece, is_one_of_several: bool) -> Iterator[Batch]:
        block, named = piece.file.whole, piece.file.in_columns
        tables = Intake(self._whole.reading_only(named), self.reading, self.unit)
        if block is None:
            yield from tables.batches(piece, is_one_of_several)
            return
        own = (self._whole.widened(each, block) for each in self._of(block).batches(piece, is_one_of_several))
        if not named:
            yield from own
        elif piece.row:
            yield from (beside(each, piece.row, [(row, 0) for row in range(len(each.ids))]) for each in own)
        else:
            samples, rows = joined(list(own)), joined(list(tables.batches(replace(piece, axis=None))))
            if len(samples.ids) != len(rows.ids):
                raise InputError(
                    next(
                        iter({**samples.refusals, **rows.refusals}.values()),
                        f"{piece.name} is no table with a row for each sample.",
                    )
                )
            yield beside(samples, rows, [(row, row) for row in range(len(rows.ids))])

    def _joined(self, item: Pieces) -> Batch:
        groups = defaultdict(list)
        for piece in item.pieces:
            groups[piece.blocks].append(piece)
        sides = [stacked([self._side(piece, len(own) > 1) for piece in own]) for own in groups.values()]
        if item.form is not None:
            form = {
                **dict.fromkeys(block.name for block in self._whole.blocks),
                **item.form,
            }  # it may hold no value
            sides.append(Side.of("the form", [], self.samples([form]), has_rows=True))
        are_one = bool(self.unit or item.form is not None)
        # Files first, whose samples are the finest. Tables that name both ids and patients link the rest.
        sides.sort(key=lambda side: (side.has_rows, not all(side.names[0][:2])))
        return reduce(lambda first, second: merged(first, second, are_one), sides).batch

    def _side(self, piece: Piece, is_one_of_several: bool) -> Side:
        check_wanted()
        batch = joined(list(self._batches(piece, is_one_of_several)))
        has_rows = not piece.file.whole or piece.file.whole.preparation.traits.are_named
        return Side.of(piece.name, piece.blocks, batch, has_rows)

    def _of(self, block: InputBlock) -> Intake:
        return Intake(block.preparation, block.reading(self.reading), self.unit, self.passed_over)


def _axis(block: InputBlock | None, axis: NamedFile | None) -> NamedFile | None:
    return axis if block and block.preparation.traits.takes_axis else None
