"""How `init` knows abundances."""

import re
from pathlib import Path

import numpy as np

from aliquot.cohort.kind import Clue
from aliquot.kinds.omics.join import run_spellings
from aliquot.kinds.omics.scale import exceeds_logs
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.omics.readers.export import Known
from aliquot_scorer.kinds.omics.readers.formats import open_export

_ACCESSION = re.compile(
    r"(?:sp\||tr\|)?(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d[A-Z][A-Z\d]{2}\d|ENS[A-Z]*[GPT]\d{11})"
)
_COLUMNS_LOOKED_AT = 500


def recognise(sheet: Table, matrix: Path | None) -> Clue | None:
    if matrix:
        if known := open_export(matrix, matrix.name, Known(samples=run_spellings(sheet)))[1]:
            return Clue(f"it is {known.title}", is_certain=True)
        return Clue("a sample sheet gives the labels of a matrix")
    width = len(sheet.header)
    if width >= 20 and sum(bool(_ACCESSION.match(column)) for column in sheet.header) > width / 2:
        return Clue("most columns are named by accession numbers")
    if width >= 100:
        positions = range(0, width, -(-width // _COLUMNS_LOOKED_AT))
        values = np.array([sheet.parsed(at) for at in positions]).T
        values[np.isinf(values)] = -1
        if exceeds_logs(values).mean() > 0.8 and np.any(values < 0, axis=0).mean() < 0.1:
            return Clue("a hundred columns or more hold intensities")
    return None
