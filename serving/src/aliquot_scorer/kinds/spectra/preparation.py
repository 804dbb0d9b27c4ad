"""A grid and the steps on it, frozen for a bundle."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Batch, Columns, InputTraits, NamedFile, Preparation, Sample, joined
from aliquot_scorer.kinds.named import sample_ids
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.quality import fault_reasons
from aliquot_scorer.kinds.spectra.readers import Spectra, read_axis, stream_spectra
from aliquot_scorer.kinds.spectra.readers.axis_files import AxisFiles
from aliquot_scorer.kinds.spectra.readers.choice import chosen
from aliquot_scorer.kinds.spectra.readers.formats import spectra_in_rows
from aliquot_scorer.kinds.spectra.readers.layouts import row_ids
from aliquot_scorer.kinds.spectra.readers.spectra import FEWEST_POINTS, Unit
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns, wide_spectra
from aliquot_scorer.kinds.spectra.request import SpectrumSchema
from aliquot_scorer.kinds.spectra.samples import sample_spectra
from aliquot_scorer.kinds.spectra.shift import Template, curvatures, shift_in_words
from aliquot_scorer.kinds.spectra.steps import Steps
from aliquot_scorer.kinds.spectra.usual import LEAST_SHIFT, UsualSpectra

BLOCK_ROWS = 256  # keeps each step's arrays in the processor's cache


class SpectraPreparation(Preparation, tag="spectra", frozen=True):
    """A spectrum's result depends on no other spectrum."""

    traits: ClassVar[InputTraits] = InputTraits(
        extra="spectra",
        modules=("scipy", "pybaselines", "pentapy"),
        are_named=False,
        are_unchanged=False,
        are_quick=False,
        has_manifests=True,
        takes_axis=True,
        whole_sample="intensities",
        has_pictures=False,
        invitation="Drop spectra here, or choose them",
        formats="Text, CSV, Excel, JCAMP-DX, WDF, SPC, SPA, SPG, OPUS, SP, SPE or MATLAB",
    )

    advice: ClassVar[str] = "check the instrument's calibration and the sample's preparation"

    grid: Grid
    steps: Steps = Steps()
    despike: bool = True
    id_column: str | None = None
    column: str | None = None  # which of a file's columns, blocks or variables are samples
    usual: UsualSpectra | None = None

    def columns(self) -> Columns:
        axis = self.grid.axis
        return Columns(tuple(f"{point:.7g}" for point in axis), np.zeros(len(axis), dtype=bool), axis)

    def request_schema(self) -> SpectrumSchema:
        return SpectrumSchema(self.grid.axis)

    def from_samples(self, samples: Sequence[Sample]) -> Batch:
        ids: list[str] = []
        unfamiliar: dict[int, str] = {}
        matrix = np.empty((len(samples), len(self.grid.axis)))
        for spectra in sample_spectra(samples, self.id_column):
            for batch in self.from_spectra(spectra):
                matrix[len(ids) : len(ids) + len(batch.ids)] = batch.matrix
                unfamiliar |= {len(ids) + row: reason for row, reason in batch.unfamiliar.items()}
                ids += batch.ids
        return Batch(ids, matrix, unfamiliar)

    def from_file(
        self, path: Path, name: str, reading: Reading | None = None, axis: FloatArray | None = None
    ) -> Iterator[Batch]:
        """`axis` is for a file that holds intensities only."""
        reading = reading or Reading.of(self)
        if axis is None and (found := spectra_in_rows(path, name, reading.keep_going)):
            tables, unit = found
            for table in tables:
                ids = row_ids(table, self.id_column)
                if ids == [name] and reading.patient and table.find(reading.patient) is not None:
                    ids = table.row_names()  # its patient says more than its file
                yield reading.table(table, partial(self._from_wide, reading, unit), ids)
            return
        reading.refuse_asked_id(name)
        for spectra in stream_spectra(path, name, axis, self.id_column, self.column):
            yield from (self.from_part(block, reading) for block in spectra.blocks(BLOCK_ROWS))

    def from_files(
        self,
        files: Sequence[NamedFile],
        reading: Reading,
        axis: NamedFile | None = None,
        choice: tuple[str, str] | None = None,
    ) -> Iterator[Batch]:
        wavenumbers = read_axis(*axis) if axis else None
        if choice:
            parts = [
                part for file in files for part in stream_spectra(*file, wavenumbers, column=self.column)
            ]
            yield from (self.from_part(part, reading) for part in chosen(parts, *choice))
        else:
            yield from (batch for file in files for batch in self.from_file(*file, reading, wavenumbers))

    def is_manifest(self, table: Table) -> bool:
        """A wide table may say which files its rows are from."""
        is_listing = super().is_manifest(table)
        return is_listing and len(axis_columns(table.header).positions) <= len(table.header) / 2

    def axis_finder(self, top: Path | None) -> Callable[[Path, str], Path | None]:
        return AxisFiles(top).of

    def has_rows(self, table: Table) -> bool:
        return len(axis_columns(table.header).positions) >= FEWEST_POINTS

    def from_rows(self, table: Table, reading: Reading) -> Batch:
        return reading.table(table, partial(self._from_wide, reading, "cm-1"))

    def _from_wide(self, reading: Reading, unit: Unit, table: Table) -> Batch:
        return self.from_part(wide_spectra(table, sample_ids(table, self.id_column), unit), reading)

    def from_part(self, spectra: Spectra, reading: Reading) -> Batch:
        def prepared(part: Spectra) -> Batch:
            return joined(list(self.from_spectra(part)))

        each = ((one.ids[0], partial(prepared, one)) for one in spectra.blocks(1))
        return reading.together_or_alone(partial(prepared, spectra), each)

    def from_spectra(self, spectra: Spectra) -> Iterator[Batch]:
        for block in spectra.blocks(BLOCK_ROWS):
            resampled, faults = self.grid.resample(block, self.despike)
            matrix = self.steps.scale(self.shape(resampled))
            unfamiliar = self.unfamiliar_reasons(matrix, resampled) | fault_reasons(faults, self.despike)
            yield Batch(list(block.ids), matrix, unfamiliar)

    def with_usual(self, measured: FloatArray | None, groups: IntArray) -> Self:
        usual = None if measured is None else UsualSpectra.fit(measured, groups, self.grid)
        return msgspec.structs.replace(self, usual=usual)

    def unfamiliar_reasons(self, matrix: FloatArray, measured: FloatArray | None) -> dict[int, str]:
        if self.usual is None or measured is None:
            return {}
        return self.usual.reasons(measured, self.grid, self._template)

    def offsets(self, matrix: FloatArray, centre: FloatArray) -> FloatArray:
        template = Template.of(curvatures(centre[None], self.grid)[0], self.grid)
        return template.shifts(curvatures(matrix, self.grid)).size

    def offset_in_words(self, offset: float) -> str | None:
        return f"they are {shift_in_words(offset)}" if abs(offset) >= LEAST_SHIFT else None

    @cached_property
    def _template(self) -> Template:
        assert self.usual
        return Template.of(np.array(self.usual.curvature), self.grid)

    def shape(self, resampled: FloatArray) -> FloatArray:
        """All steps before scaling. No baseline or filter reaches across a break in the grid."""
        return np.hstack([self.steps.shape(part, self.grid.step) for part in self.grid.split(resampled)])
