"""Spectronaut's long and pivot reports."""

from dataclasses import replace

from aliquot_scorer.kinds.omics.readers.by_analyte import ColumnScheme
from aliquot_scorer.kinds.omics.readers.columns import first_of
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix
from aliquot_scorer.kinds.omics.readers.pivot import Pivot

_IDS = ("PG.ProteinGroups", "PG.ProteinAccessions")
_OF_ANALYTES = ("PG.", "PEP.", "EG.", "FG.", "F.")
_NUMBER = r"(?:\[\d+\]\s?|X\.\d+\.\.)?"  # `[1] `, also as R respells it
QUANTITIES = {name: rf"{_NUMBER}(.+)\.{name}" for name in ("PG.Quantity", "PG.MS2Quantity")}


def _is_report(export: Export) -> bool:
    return all(first_of(export.first, names) is not None for names in (_IDS, ["R.FileName"], QUANTITIES))


def _read_report(export: Export) -> Matrix:
    first, asked = export.first, export.known.quantity
    quantity = first_of(first, [asked] if asked in QUANTITIES else QUANTITIES)
    pivot = Pivot(
        first,
        [first.position("R.FileName")],
        first_of(first, _IDS) or 0,
        first.position(asked or "") if quantity is None else quantity,
        described=[at for at, name in enumerate(first.header) if not name.startswith(_OF_ANALYTES)],
        required=export.known.columns,
    )
    for block in export.sound_blocks():
        pivot.add(block, zero_is_gap=True)
    return replace(pivot.matrix(), quantity=asked if asked in QUANTITIES else None)


REPORT = Format("Spectronaut's long report", _is_report, _read_report)
PIVOT = ColumnScheme(_IDS, QUANTITIES).format("Spectronaut's pivot report")
