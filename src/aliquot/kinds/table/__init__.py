"""A wide table of measurements and categories."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from aliquot.cohort.kind import Clue, Kind, Origin
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.table import PREPARATION

if TYPE_CHECKING:
    from aliquot.cohort.cohort import View
    from aliquot.cohort.source import PreparedSamples, Source


class TableKind(Kind):
    def read(self, source: "Source") -> "PreparedSamples":
        from aliquot.kinds.table.samples import read

        return read(source)

    def recognise(self, sheet: Table, matrix: Path | None) -> Clue | None:
        return None if matrix else Clue("each column is a measurement or a category")

    def perturbed(self, samples: "View", origin: Origin) -> Iterator[tuple[str, "View"]]:
        from aliquot.kinds.table.perturbations import perturbed

        return perturbed(samples, origin.study.settings.validation.seed)


KIND = TableKind(
    preparation=PREPARATION,
    options=None,
    own_settings=(),
    steps={},
    details=None,
    has_sample_sheets=False,
    has_wide_tables=True,
    holds_analytes=False,
    discards_freely=False,
    allows_gaps=True,
    is_logged=False,
    is_collinear=False,
    imputation="median",
    describes_inputs=True,
    samples="samples",
    feature="feature",
    patient="patient",
    values_note="",
    input_phrase=None,
)
