"""Which of a folder's files are spectra, and where their axes are."""

from collections.abc import Sequence
from pathlib import Path

from aliquot.cohort.kind import FoundFiles
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.rows import Row
from aliquot_scorer.kinds.spectra.readers.axis_files import AxisFiles
from aliquot_scorer.kinds.spectra.readers.formats import is_instrument_file
from aliquot_scorer.kinds.spectra.readers.sheet import is_number, open_sheet
from aliquot_scorer.kinds.spectra.readers.spectra import FEWEST_POINTS

_NEVER = {".md", ".pdf", ".doc", ".docx", ".pptx", ".html", ".xml", ".json", ".geojson", ".log", ".ini"}
_NEVER |= {".yaml", ".yml", ".py", ".r", ".m", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".zip"}


def spectra_among(files: Sequence[Path], top: Path) -> FoundFiles:
    axes = AxisFiles(top)
    verdicts = {file: _holds_spectra(file) for file in files if file.suffix.lower() not in _NEVER}
    suffixes = {file.suffix.lower() for file, verdict in verdicts.items() if verdict}
    found: FoundFiles = {}
    for file, verdict in verdicts.items():
        # A damaged file among its like is listed, so that `check` names its fault.
        if (verdict or (verdict is None and file.suffix.lower() in suffixes)) and not axes.is_axis(file):
            axis = axes.of(file, file.relative_to(top).as_posix())
            found[file] = {"axis": axis} if axis else {}
    return found


def _holds_spectra(path: Path) -> bool | None:
    """None if it cannot be read."""
    try:
        if is_instrument_file(path, path.name):
            return True
    except InputError:  # an instrument's closed format, which has often been exported beside it
        return None
    try:
        sheet = open_sheet(path, path.name)
    except InputError:
        return None
    if not sheet.head:
        return None
    # Its numbers may follow a header or, in a row, a name; and a footer may follow them.
    return any(map(_are_numbers, (sheet.head[sheet.start :][:20], sheet.head[-20:])))


def _are_numbers(rows: list[Row]) -> bool:
    found = [is_number(cell) for _, cells in rows for cell in cells[:50] if cell]
    return sum(found) >= max(FEWEST_POINTS, len(found) / 2)
