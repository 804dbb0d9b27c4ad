"""The files that a manifest points at."""

from pathlib import Path

from aliquot.cohort.source import Source
from aliquot_scorer.errors import Faults
from aliquot_scorer.io.cells import is_gap
from aliquot_scorer.io.manifest import existing, expanded
from aliquot_scorer.io.table import Table, read_table, stream_table

FILE_COLUMNS = ("file", "axis", "annotations")
_COLUMNS_LOOKED_AT = 500


def listed_files(path: Path) -> list[Path]:
    """Each file that a manifest lists, once, as written from the manifest's folder. None for other tables."""
    if next(stream_table(path, str(path), ["file"])).find("file") is None:
        return []
    sheet = expanded(read_table(path, str(path), ["file"]), path.parent)
    columns = [position for column in FILE_COLUMNS if (position := sheet.find(column)) is not None]
    files, faults = [], Faults()
    for position in columns:
        for row, cell in enumerate(sheet.text(position)):
            if not is_gap(cell):
                with faults.noted():
                    files.append(existing(sheet, path.parent, row, position))
    faults.stop()
    return list(dict.fromkeys(files))


def listed_path(source: Source, position: int, column: str = "file") -> Path:
    """The file that one row of a manifest names."""
    return existing(source.sheet, source.path.parent, position, source.sheet.position(column))


def is_manifest(sheet: Table) -> bool:
    """A table of measurements may also say which file they came from."""
    looked_at = range(min(len(sheet.header), _COLUMNS_LOOKED_AT))
    return sheet.find("file") is not None and sum(sheet.holds_fractions(at) for at in looked_at) < 5
