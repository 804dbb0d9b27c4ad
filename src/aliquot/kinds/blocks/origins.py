"""From a cohort's samples back to those of one block."""

import numpy as np
from numpy.typing import NDArray

from aliquot.cohort.block_files import block_study
from aliquot.cohort.blocks import CohortBlock, block_cohort, blocks_of
from aliquot.cohort.kind import Origin, kind_named


def in_block(origin: Origin, block: CohortBlock) -> Origin | None:
    """The samples that have this block. None for images of which it is not known where they lie."""
    cohort = block_cohort(origin.cohort, block.name)
    if block.traits.inputs.has_pictures and cohort.details is None:
        return None
    rows = (np.cumsum(block.present) - 1)[origin.rows[block.present[origin.rows]]]
    return Origin(block_study(origin.study, block.name), cohort, origin.view, rows)


def pictures(origin: Origin) -> list[NDArray[np.uint8]]:
    """Those of the first block of images that all these samples have."""
    for block in blocks_of(origin.cohort):
        has_all = block.traits.inputs.has_pictures and block.present[origin.rows].all()
        if has_all and (own := in_block(origin, block)):
            return kind_named(block.kind).pictures(own)
    return []
