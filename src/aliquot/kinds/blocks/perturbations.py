"""Each block changed as its own kind would be, while the others stay as they are."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from aliquot.cohort.blocks import block_view, blocks_of, side_by_side
from aliquot.cohort.cohort import View
from aliquot.cohort.kind import Origin, kind_named
from aliquot.kinds.blocks.origins import in_block
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation


def most_perturbed(view: View) -> int:
    blocks = cast(BlocksPreparation, view.preparation).blocks
    return min(kind_named(block.kind).most_perturbed(block_view(view, block.name)[0]) for block in blocks)


def perturbed(samples: View, origin: Origin) -> Iterator[tuple[str, View]]:
    whole, views, rows = cast(BlocksPreparation, samples.preparation), {}, {}
    for block in whole.blocks:
        views[block.name], held = block_view(samples, block.name)
        rows[block.name] = np.full(len(samples.matrix), -1)
        rows[block.name][held] = np.arange(len(held))
    for each in blocks_of(origin.cohort):
        if not (view := views.get(each.name)) or not len(view.matrix):
            continue
        if not (own := in_block(origin, each)):
            continue
        for change, changed in kind_named(each.kind).perturbed(view, own):
            yield f"{change} ({each.name})", side_by_side(views | {each.name: changed}, rows, whole)
