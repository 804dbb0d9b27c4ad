"""DIA-NN's matrices, and its long report as text or Parquet."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from aliquot_scorer.io.cells import key
from aliquot_scorer.kinds.omics.readers.by_analyte import ColumnScheme
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix
from aliquot_scorer.kinds.omics.readers.pivot import Pivot

_COLUMNS = ("Run", "Protein.Group", "PG.MaxLFQ")
# The filters that DIA-NN's manual states for its protein matrix. With MBR, `Lib` stands for `Global`.
_HIGHEST_Q = {"Q.Value": 0.01, "PG.Q.Value": 0.05}
_HIGHEST_Q |= {f"{scope}.{level}Q.Value": 0.01 for scope in ("Global", "Lib") for level in ("", "PG.")}
_OTHER_COLUMNS = ("Genes", "Decoy", *_HIGHEST_Q)


def needed_columns(named: Collection[str], header: list[str]) -> list[str]:
    """Of a report's seventy columns, those that are read. Of any other file, all."""
    if not set(_COLUMNS) <= set(header):
        return header
    needed = set(map(key, (*_COLUMNS, *_OTHER_COLUMNS, *named)))
    return [name for name in header if key(name) in needed]


def _is_report(export: Export) -> bool:
    return all(export.first.find(column) is not None for column in _COLUMNS)


def _read_report(export: Export) -> Matrix:
    first = export.first
    run, protein, quantity = map(first.position, _COLUMNS)
    highest = {at: limit for name, limit in _HIGHEST_Q.items() if (at := first.find(name)) is not None}
    pivot, doubtful = Pivot(first, [run], protein, quantity, required=export.known.columns), 0
    for block in export.sound_blocks():
        is_doubtful = np.any(block.numbers(list(highest)) > list(highest.values()), axis=1)
        doubtful += int(is_doubtful.sum())
        pivot.add(block, ~is_doubtful, zero_is_gap=True)
    note = f"{doubtful:,} rows fail the q-value filters of DIA-NN's protein matrix, and are left out."
    return replace(pivot.matrix(), notes=[note] * bool(doubtful))


REPORT = Format("DIA-NN's long report", _is_report, _read_report)
MATRIX = ColumnScheme(("Precursor.Id", "Protein.Group")).format("a matrix of DIA-NN")
