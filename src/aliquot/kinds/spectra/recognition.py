"""How `init` knows spectra."""

from pathlib import Path

import numpy as np

from aliquot.cohort.files import is_manifest
from aliquot.cohort.kind import Clue
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import is_counter
from aliquot_scorer.io.table import Table, stream_table
from aliquot_scorer.kinds.spectra.readers.formats import is_instrument_file
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns, is_axis


def recognise(sheet: Table, matrix: Path | None) -> Clue | None:
    if matrix:
        reason = "a sample sheet gives the labels of a file of spectra"
        if matrix.is_file() and is_instrument_file(matrix, matrix.name):
            return Clue(reason, is_certain=True)
        return Clue(reason) if _has_an_axis(matrix) else None
    # Unknown metabolites are numbered too, as in `X_11381`, but among many that have names.
    axis = axis_columns(sheet.header, sheet.decimal).axis
    if _is_wavenumbers(axis) and len(axis) > len(sheet.header) / 2:
        return Clue(f"{len(axis)} column headers are wavenumbers")
    return Clue("the column 'file' lists files that are not images") if is_manifest(sheet) else None


def _has_an_axis(path: Path) -> bool:
    try:
        first = next(stream_table(path, path.name))
    except InputError:  # another kind's reader may know it, and else says why not
        return False
    in_column = first.parsed(0)
    if _is_wavenumbers(in_column) and np.diff(in_column).std() < abs(np.diff(in_column).mean()) / 2:
        return True
    return _is_wavenumbers(axis_columns(first.header, first.decimal).axis)


def _is_wavenumbers(values: FloatArray) -> bool:
    """Genes are numbered too, but further."""
    return is_axis(values) and not is_counter(values) and bool(values.max() < 30_000)
