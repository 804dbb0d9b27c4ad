"""The files that a manifest points at."""

from pathlib import Path

from aliquot.cohort.source import Source
from aliquot_scorer.io.cells import is_gap
from aliquot_scorer.io.manifest import existing
from aliquot_scorer.io.table import read_table, stream_table

FILE_COLUMNS = ("file", "axis", "annotations")


def listed_files(path: Path) -> list[Path]:
    """Each file that a manifest lists, once, as written from the manifest's folder. None for other tables."""
    if next(stream_table(path, str(path), ["file"])).find("file") is None:
        return []
    sheet = read_table(path, str(path), ["file"])
    columns = [position for column in FILE_COLUMNS if (position := sheet.find(column)) is not None]
    files = [
        existing(sheet, path.parent, row, position)
        for position in columns
        for row, cell in enumerate(sheet.text(position))
        if not is_gap(cell)
    ]
    return list(dict.fromkeys(files))


def listed_path(source: Source, position: int, column: str = "file") -> Path:
    """The file that one row of a manifest names."""
    return existing(source.sheet, source.path.parent, position, source.sheet.position(column))
