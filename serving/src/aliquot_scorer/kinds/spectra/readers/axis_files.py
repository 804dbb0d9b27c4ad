"""Finding the axis of a file that holds only intensities, among the files beside it."""

import re
from collections import defaultdict
from pathlib import Path

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.folders import files_beside
from aliquot_scorer.kinds.spectra.readers.formats import is_instrument_file, read_axis, stream_spectra
from aliquot_scorer.kinds.spectra.readers.sheet import filled, open_sheet
from aliquot_scorer.kinds.spectra.readers.wide import is_axis

_LARGEST_AXIS_BYTES = 2**21
# What sets `P1 (X-Axis).txt` apart from `P1 (Y-Axis).txt`, and `P1_shift.csv` from `P1.csv`.
_ROLE_WORDS = re.compile(
    r"[xy]|[xy]?axis|raman|(?:raman)?shifts?|wave|(?:wave)?numbers?|wn|cm|spectr(?:a|um)|intensit(?:y|ies)|"
    r"counts|data"
)


class _Axes:
    """Those of one folder. One that is named after a file is that file's, however well it fits others."""

    def __init__(self, files: list[Path]) -> None:
        self.files = set(filter(_holds_an_axis, files))
        subjects = {_subject(file) for file in files if file not in self.files} if self.files else set()
        self.by_subject: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self.shared: list[Path] = []
        for axis in sorted(self.files):
            self.by_subject[subject := _subject(axis)].append(axis)
            # So is one with a number, such as `P7_x.txt`, even if that file is gone.
            if not subject or not (
                subject in subjects or (any(map(str.isdigit, subject)) and len(self.files) > 1)
            ):
                self.shared.append(axis)


class AxisFiles:
    """Looks through each folder once. It may go up as far as `top`, and by default stays beside the file."""

    def __init__(self, top: Path | None = None) -> None:
        self._top = top
        self._found: dict[Path, _Axes] = {}

    def is_axis(self, path: Path) -> bool:
        return path in self._in(path.parent).files

    def of(self, path: Path, name: str) -> Path | None:
        """None if the file has an axis of its own, or if none fits it."""
        if (self._top is None and _reads_alone(path)) or self.is_axis(path):
            return None
        above = [each for each in path.parents[1:] if self._top and each.is_relative_to(self._top)]
        for folder in (path.parent, *above):
            axes = self._in(folder)
            fitting = [axis for axis in axes.by_subject.get(_subject(path), axes.shared) if _fits(path, axis)]
            if len(fitting) > 1:
                raise InputError(
                    f"{name} has no axis of its own, and any of {listing(axis.name for axis in fitting)} "
                    "could be its axis. Name the right one in a manifest's column 'axis'."
                )
            if fitting:
                return fitting[0]
        return None

    def _in(self, folder: Path) -> _Axes:
        if folder not in self._found:
            self._found[folder] = _Axes(files_beside(folder))
        return self._found[folder]


def _subject(path: Path) -> tuple[str, ...]:
    words = re.findall(r"[^\W\d_]+|\d+", path.stem.casefold())
    return tuple(word for word in words if not _ROLE_WORDS.fullmatch(word))


def _holds_an_axis(path: Path) -> bool:
    try:
        if path.stat().st_size > _LARGEST_AXIS_BYTES or is_instrument_file(path, path.name):
            return False
        sheet = open_sheet(path, path.name)
        if sum(len(filled(cells)) > 1 for _, cells in sheet.head[sheet.start :]) > 1:
            return False
        read_axis(path, path.name)
    except (InputError, OSError):
        return False
    return True


def _reads_alone(path: Path) -> bool:
    try:
        if not is_instrument_file(path, path.name):
            next(stream_spectra(path, path.name, column="*"), None)
    except InputError:
        return False
    return True


def _fits(path: Path, axis: Path) -> bool:
    """A column that runs one way is the file's own axis, though it has as many points as this one."""
    try:
        spectra = next(stream_spectra(path, path.name, read_axis(axis, axis.name), column="*"))
    except InputError:
        return False
    return len(spectra) == 1 or not is_axis(spectra.intensities[0])
