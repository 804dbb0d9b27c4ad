"""A cohort of abundances, from a wide table or from a matrix and its sample sheet."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from aliquot.cohort.kind import Clue, Contents, Kind, Origin
from aliquot.kinds.omics.details import ReplicateDetails
from aliquot.kinds.omics.settings import OmicsOptions
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.omics import PREPARATION
from aliquot_scorer.kinds.omics.readers.matrix import OwnSheet

if TYPE_CHECKING:
    from aliquot.cohort.cohort import Cohort, View
    from aliquot.cohort.source import PreparedSamples, Source
    from aliquot.study.settings import Settings


class OmicsKind(Kind):
    def read(self, source: "Source") -> "PreparedSamples":
        from aliquot.kinds.omics.samples import read

        return read(source)

    def recognise(self, sheet: Table, matrix: Path | None) -> Clue | None:
        from aliquot.kinds.omics.recognition import recognise

        return recognise(sheet, matrix)

    def read_labelled(self, path: Path, name: str, settings: "Settings") -> tuple[Table, str | None]:
        from aliquot.kinds.omics.own_sheet import read_labelled
        from aliquot_scorer.kinds.omics.readers.export import Known

        data, quantity = settings.data, settings.prepare.omics.quantity
        return read_labelled(path, name, Known(data.label, data.naming_columns(), quantity=quantity))

    def contents(self, source: "Source") -> Contents:
        from aliquot.kinds.omics.runs import contents

        return contents(source)

    def feature_names(self, sheet: Table) -> list[str]:
        return [*sheet.matrix.analytes, *sheet.matrix.titles] if isinstance(sheet, OwnSheet) else []

    def specimen_column(self, settings: "Settings") -> str | None:
        return settings.prepare.omics.replicates

    def check_effects(self, settings: "Settings", cohort: "Cohort") -> None:
        from aliquot.kinds.omics.effects import check_effects

        check_effects(settings, cohort)

    def perturbed(self, samples: "View", origin: Origin) -> Iterator[tuple[str, "View"]]:
        from aliquot.kinds.omics.perturbations import perturbed

        return perturbed(samples, origin.study.settings.validation.seed)


KIND = OmicsKind(
    preparation=PREPARATION,
    options=OmicsOptions,
    own_settings=(),
    steps={},
    details=ReplicateDetails,
    has_sample_sheets=True,
    has_wide_tables=True,
    holds_analytes=True,
    discards_freely=False,
    allows_gaps=True,
    is_logged=True,
    is_collinear=False,
    imputation="minimum",  # a protein is mostly missing because it is scarce
    describes_inputs=False,
    samples="samples",
    feature="protein",
    patient="patient",
    values_note="Abundances are given as logarithms.",
    input_phrase=None,
)
