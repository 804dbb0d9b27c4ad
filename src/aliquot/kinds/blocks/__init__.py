"""A cohort of several blocks. No file is of this kind: `cohort.blocks.composed` makes one of others."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from aliquot.cohort.kind import Clue, Kind, Origin
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import InputTraits
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from aliquot.cohort.cohort import View
    from aliquot.cohort.source import PreparedSamples, Source


class BlocksKind(Kind):
    @property
    def inputs(self) -> InputTraits:
        """What holds whatever the blocks are. A preparation's `traits` say more."""
        return replace(BlocksPreparation(()).traits, are_named=False, are_unchanged=False, are_quick=False)

    def read(self, source: "Source") -> "PreparedSamples":
        raise TypeError("Each block is read by its own kind.")

    def recognise(self, sheet: Table, matrix: Path | None) -> Clue | None:
        return None

    def perturbed(self, samples: "View", origin: Origin) -> Iterator[tuple[str, "View"]]:
        from aliquot.kinds.blocks.perturbations import perturbed

        return perturbed(samples, origin)

    def pictures(self, origin: Origin) -> "list[NDArray[np.uint8]]":
        from aliquot.kinds.blocks.origins import pictures

        return pictures(origin)

    def most_perturbed(self, view: "View") -> int:
        from aliquot.kinds.blocks.perturbations import most_perturbed

        return most_perturbed(view)


KIND = BlocksKind(
    preparation=BlocksPreparation,
    options=None,
    own_settings=(),
    steps={},
    details=None,
    has_sample_sheets=False,
    has_wide_tables=False,
    holds_analytes=False,
    discards_freely=False,
    allows_gaps=True,
    is_logged=False,
    is_collinear=False,
    imputation="median",
    describes_inputs=False,
    samples="samples",
    feature="feature",
    patient="patient",
    values_note="",
    input_phrase=None,
)
