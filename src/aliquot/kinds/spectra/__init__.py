"""A cohort of spectra, from a wide table, a manifest, or one file and its sample sheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aliquot.cohort.kind import Clue, Contents, FoundFiles, Kind, Origin
from aliquot.kinds.spectra.details import SpectraDetails
from aliquot.kinds.spectra.settings import SpectraOptions
from aliquot.study.kinds import Entry
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.spectra import PREPARATION

if TYPE_CHECKING:
    from aliquot.cohort.cohort import View
    from aliquot.cohort.source import PreparedSamples, Source
    from aliquot.study.settings import Settings
    from aliquot.targets.base import Part


class SpectraKind(Kind):
    def read(self, source: "Source") -> "PreparedSamples":
        from aliquot.kinds.spectra.samples import read

        return read(source)

    def contents(self, source: "Source") -> Contents:
        from aliquot.kinds.spectra.measured import named_spectra

        return Contents([name for part in named_spectra(source) for name in part.ids], ())

    def samples_in(self, source: "Source") -> list[int | None]:
        from aliquot.kinds.spectra.samples import spectra_in_rows

        return spectra_in_rows(source)

    def recognise(self, sheet: Table, matrix: Path | None) -> Clue | None:
        from aliquot.kinds.spectra.recognition import recognise

        return recognise(sheet, matrix)

    def samples_among(self, files: Sequence[Path], top: Path) -> FoundFiles:
        from aliquot.kinds.spectra.found import spectra_among

        return spectra_among(files, top)

    def is_pooled_by_default(self) -> bool:
        return True

    def lists_several(self, sheet: Table, row: int, folder: Path, settings: "Settings") -> bool:
        from aliquot.kinds.spectra.replicates import lists_several

        return lists_several(sheet, row, folder, settings)

    def perturbed(self, samples: "View", origin: Origin) -> Iterator[tuple[str, "View"]]:
        from aliquot.kinds.spectra.perturbations import perturbed

        return perturbed(samples)

    def augmentation(self, samples: int) -> "tuple[Part, ...]":
        # Of many spectra one copy each shows every shift, and the fits take no longer.
        return (("jitter", {"copies": 1 if samples > 300 else 2 if samples > 100 else 3}),)


KIND = SpectraKind(
    preparation=PREPARATION,
    options=SpectraOptions,
    own_settings=("explain.band_importance", "report.lines"),
    steps={
        "bands": Entry(
            "aliquot.kinds.spectra.steps.bands.BandMaxima", "the maxima of spectral bands", costly=True
        ),
        "jitter": Entry("aliquot.kinds.spectra.steps.jitter.Jitter", "random shifts of the training spectra"),
        "spectral-range": Entry(
            "aliquot.kinds.spectra.steps.spectral_range.SpectralRange",
            "a reduced spectral range",
            costly=True,
        ),
    },
    details=SpectraDetails,
    has_sample_sheets=True,
    has_wide_tables=True,
    holds_analytes=False,
    discards_freely=False,
    allows_gaps=False,
    is_logged=False,
    is_collinear=True,
    imputation="median",
    describes_inputs=False,
    samples="spectra",
    feature="feature",
    patient="patient",
    values_note="Features are named by their wavenumbers in cm⁻¹; a range adds up its points.",
    input_phrase=None,
)
