"""Whether a manifest's row holds several spectra of a patient, for `init`."""

from pathlib import Path

from aliquot.study.settings import Settings
from aliquot_scorer.io import manifest
from aliquot_scorer.io.cells import is_gap
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.spectra.readers import read_axis, stream_spectra
from aliquot_scorer.kinds.spectra.readers.choice import chosen
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns


def lists_several(sheet: Table, row: int, folder: Path, settings: Settings) -> bool:
    def cell(column: str) -> str:
        return "" if sheet.find(column) is None or is_gap(text := sheet.text(column)[row]) else text

    data, is_wide = settings.data, len(axis_columns(sheet.header).positions) > len(sheet.header) / 2
    if data.samples or is_wide or not cell(manifest.FILE):
        return False
    if stated := cell(manifest.PATIENTS):
        return stated != "1"
    if not (data.patient or data.patient_pattern) and len(set(sheet.text(data.label))) == len(sheet):
        return False  # a file for each class, whose patients nobody knows
    axis_path = manifest.resolve(folder, cell("axis")) if cell("axis") else None
    axis = read_axis(axis_path, cell("axis")) if axis_path else None
    path = manifest.existing(sheet, folder, row, sheet.position(manifest.FILE))
    parts = [
        part
        for file in manifest.members(path, cell(manifest.FILE), axis_path)
        for part in stream_spectra(*file, axis, column=settings.prepare.spectra.column)
    ]
    kept = chosen(parts, cell("spectra"), sheet.where(row)) if cell("spectra") else parts
    return sum(len(part.ids) for part in kept) > 1
