"""What every omics format is read into."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.table import Table

_RUN_SUFFIX = re.compile(r"(?:\.(?:d|raw|mzml|mzxml|wiff2?|dia|htrms)){1,4}$", re.IGNORECASE)


@dataclass(frozen=True)
class Matrix:
    runs: list[str]
    analytes: list[str]
    titles: list[str]  # gene names, or empty
    values: FloatArray  # runs x analytes, as written
    quantity: str | None = None  # which of the file's quantities was read
    decoys: int = 0  # analytes left out as decoys, contaminants or identified only by site
    run_column: str | None = None  # where runs are rows: the column that names them
    aliases: Sequence[list[str]] = ()  # other names for the runs, which a sample sheet may use
    described: Mapping[str, list[str]] = field(default_factory=dict)  # what the file says of each run
    is_logged: bool = False  # the format says so, and that zero is a value
    notes: Sequence[str] = ()  # for `check` to print


@dataclass(frozen=True, kw_only=True)
class OwnSheet(Table):
    """What a file says of its runs, as a sample sheet would. `rows` are the runs' positions in the matrix."""

    matrix: Matrix

    @classmethod
    def of(cls, matrix: Matrix, name: str) -> "OwnSheet":
        columns = matrix.described or {"sample": matrix.runs}
        cells = np.array(list(columns.values()), dtype=np.dtypes.StringDType()).T
        rows = np.arange(len(matrix.runs))
        return cls(name, tuple(columns), cells, rows, rows + 1, matrix=matrix)

    def where(self, row: int, position: int | None = None) -> str:
        column = "" if position is None else f", {self.header[position]!r}"
        return f"{self.name}, sample {self.matrix.runs[self.rows[row]]!r}{column}"


def run_name(text: str) -> str:
    """A run's name without the folder and extension of its raw file."""
    return _RUN_SUFFIX.sub("", re.split(r"[\\/]", text)[-1]) if _RUN_SUFFIX.search(text) else text


def run_names(texts: Sequence[str]) -> list[str]:
    """Runs of one name in different folders keep their folders."""
    short = list(map(run_name, texts))
    return short if len(set(short)) == len(short) else list(texts)
