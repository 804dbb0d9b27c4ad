"""Which blocks each of some files holds."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table, stream_table
from aliquot_scorer.kinds.base import COVARIATES
from aliquot_scorer.kinds.blocks.block import InputBlock
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation


class GivenFile(NamedTuple):
    path: Path
    name: str
    block: str | None = None  # as its sender says


class SortedFile(NamedTuple):
    path: Path
    name: str
    in_columns: tuple[InputBlock, ...]  # the blocks whose named values are among its columns
    whole: InputBlock | None  # the block whose own reader takes it


def named_file(preparation: BlocksPreparation, path: Path, name: str) -> GivenFile:
    """`NAME=PATH`, unless a file is really called so."""
    block, equals, rest = name.partition("=")
    if not equals or path.exists():
        return GivenFile(path, name)
    if block not in (known := [*(each.name for each in preparation.blocks), *preparation.unused]):
        raise InputError(f"The model has no block {block!r}. {suggestion(block, known)}")
    return GivenFile(Path(rest), rest, block)


def sorted_files(
    preparation: BlocksPreparation, files: Sequence[GivenFile]
) -> tuple[list[SortedFile], list[str]]:
    """And the names of those that the model has no use for."""
    attempts = [_head(preparation, file) for file in files]
    heads = [None if isinstance(each, InputError) else each for each in attempts]
    counts = [preparation.counts_in(head.header) if head else {} for head in heads]
    told = {file.block for file in files}
    found = []
    for file, head, own in zip(files, heads, counts, strict=True):
        # A column or two of a block may stand in another block's file as well.
        in_columns = [
            block
            for block in preparation.blocks
            if block.name not in told
            and (not file.block or block.name == COVARIATES)
            and own.get(block.name, 0) >= max(1, *(each.get(block.name, 0) for each in counts))
        ]
        whole = next((block for block in preparation.blocks if block.name == file.block), None)
        if head and not file.block:
            whole = _one_of([block for block in preparation.blocks if _lists(block, head)], file)
        if whole and head and whole.preparation.traits.are_named and (own.get(whole.name) or whole.is_plain):
            in_columns, whole = [*in_columns, whole], None
        found.append(SortedFile(file.path, file.name, tuple(in_columns), whole))
    placed = {block.name for each in found for block in each.in_columns}
    waiting = [
        block for block in preparation.blocks if block.name not in placed | told and not block.is_plain
    ]
    idle = []
    for at, (file, each) in enumerate(zip(files, found, strict=True)):
        if each.in_columns or each.whole:
            continue
        is_unused = file.block or any(_is_called(file, name) for name in preparation.unused)
        if not is_unused and (whole := _one_of(waiting, file)):
            found[at] = each._replace(whole=whole)
        elif not is_unused and isinstance(fault := attempts[at], InputError):
            raise _unreadable(preparation, fault)
        elif preparation.unused:
            idle.append(file.name)
        else:
            raise _fits_none(preparation, [file.name])
    if len(idle) == len(files):
        raise _fits_none(preparation, idle)
    return [each for each in found if each.in_columns or each.whole], idle


def _head(preparation: BlocksPreparation, file: GivenFile) -> Table | InputError | None:
    if file.path.is_dir() or preparation.has_maps(file.path, file.name):
        return None
    try:
        return next(stream_table(file.path, file.name, preparation.expected, keep_going=True))
    except InputError as fault:
        if any(block.is_plain and block.name == file.block for block in preparation.blocks):
            raise
        return fault  # which counts unless a block's own reader takes the file


def _lists(block: InputBlock, head: Table) -> bool:
    return block.preparation.is_manifest(head) or block.is_in_rows(head)


def _one_of(blocks: Sequence[InputBlock], file: GivenFile) -> InputBlock | None:
    called = [block for block in blocks if _is_called(file, block.name)] if len(blocks) > 1 else blocks
    if blocks and len(called) != 1:
        raise InputError(
            f"{file.name} could be of any of the blocks {listing(block.name for block in blocks)}. Say "
            f"which: `predict` takes {blocks[0].name}={file.name}, and an upload a field of the block's name."
        )
    return called[0] if called else None


def _is_called(file: GivenFile, block: str) -> bool:
    return key(block) == key(PurePosixPath(file.name.replace("\\", "/")).stem)


def _unreadable(preparation: BlocksPreparation, fault: InputError) -> InputError:
    """Such a file is never taken for an unused block's: it may hold values that would change the answer."""
    if not preparation.unused:
        return fault
    unused = listing(preparation.unused)
    return InputError(f"{fault} If it is of a block that the model does not use ({unused}), leave it out.")


def _fits_none(preparation: BlocksPreparation, names: list[str]) -> InputError:
    def holds(block: InputBlock) -> str:
        return listing(block.columns.names, 3) if block.preparation.traits.are_named else block.kind

    wanted = "; ".join(f"{block.name} ({holds(block)})" for block in preparation.blocks)
    return InputError(
        f"None of the model's blocks is recognised in {listing(names)}. It reads {wanted}. "
        "Check the columns, or say which block a file is of, as NAME=PATH."
    )
