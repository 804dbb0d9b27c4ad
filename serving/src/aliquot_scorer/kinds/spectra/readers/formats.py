"""Telling a file's format by its content, and reading it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.limits import TABLE_CELLS, check_file, check_limit
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.spectra.readers import containers, vendors
from aliquot_scorer.kinds.spectra.readers.layouts import arrange, row_tables
from aliquot_scorer.kinds.spectra.readers.sheet import open_sheet
from aliquot_scorer.kinds.spectra.readers.spectra import Spectra, Unit, require_wavenumbers
from aliquot_scorer.kinds.spectra.readers.wide import is_axis

Reader = Callable[[Path, str], Iterator[Spectra]]
_MATLAB = "MATLAB"


def read_spectra(
    path: str | PathLike[str], axis: str | PathLike[str] | None = None, column: str | None = None
) -> Spectra:
    """All spectra of a file, on a rising axis. Where their axes differ, each has NaN at the others' points.

    `axis` names the axis file of one that has none, and `column` is as `prepare.spectra.column`.
    """
    points = None if axis is None else read_axis(Path(axis), str(axis))
    parts = list(stream_spectra(Path(path), str(path), points, column=column))
    if len({part.unit for part in parts}) > 1:
        raise InputError(f"The axes in {path} have different units. Save those of each unit apart.")
    ids = tuple(name for part in parts for name in part.ids)
    points = np.unique(np.concatenate([part.axis for part in parts]))
    if any(len(part.axis) < len(points) for part in parts):
        check_limit(len(ids) * len(points), TABLE_CELLS, "cells on one axis", str(path))
    values, row = np.full((len(ids), len(points)), np.nan), 0
    for part in parts:
        values[row : row + len(part), np.searchsorted(points, part.axis)] = part.intensities
        row += len(part)
    return replace(parts[0], axis=points, intensities=values, ids=ids)


def stream_spectra(
    path: Path,
    name: str,
    axis: FloatArray | None = None,
    id_column: str | None = None,
    column: str | None = None,
) -> Iterator[Spectra]:
    """The spectra of a file in order, in one part or more. `name` is what its user calls the file."""
    check_file(path, name)
    if (found := _vendor_format(path, name, axis, column)) is None:
        yield from arrange(open_sheet(path, name), axis, id_column, column)
        return
    title, reader = found
    if axis is not None and title != _MATLAB:
        raise InputError(f"{name} has an axis of its own, as every {title} file does. Give no axis file.")
    try:
        yield from reader(path, name)
    except InputError:
        raise
    except ImportError as error:
        raise InputError(
            f"{name} is a {title} file, and reading it needs the package {error.name!r}. "
            "Install the scorer with its extra 'spectra'."
        ) from None
    except Exception:  # the libraries raise whatever a wrong byte leads them to
        raise InputError(
            f"{name} cannot be read as a {title} file: it is damaged, cut short or of a rare variant. "
            "Copy it again, or export it from the instrument's software as text."
        ) from None


def spectra_in_rows(path: Path, name: str, keep_going: bool) -> tuple[Iterator[Table], Unit] | None:
    """The file as a table, and the unit of its header, if it has a spectrum in each row."""
    check_file(path, name)
    if is_instrument_file(path, name):
        return None
    sheet = open_sheet(path, name)
    return (tables, sheet.unit("")) if (tables := row_tables(sheet, keep_going)) else None


def read_axis(path: Path, name: str) -> FloatArray:
    """The one row or column of a file of wavenumbers, in the file's order."""
    sheet = open_sheet(path, name)
    require_wavenumbers(sheet.unit(" ".join(row[0] for row in sheet.titles(1))), name)
    numbers = sheet.numbers()
    if 1 not in numbers.shape or not is_axis(numbers.ravel()):
        raise InputError(f"{name} is no axis. It should hold one row or column of wavenumbers, in order.")
    return numbers.ravel()


def is_instrument_file(path: Path, name: str) -> bool:
    return _vendor_format(path, name) is not None


def _vendor_format(
    path: Path, name: str, axis: FloatArray | None = None, column: str | None = None
) -> tuple[str, Reader] | None:
    with path.open("rb") as stream:
        start = stream.read(4096)
    suffix = Path(name).suffix.lower()
    text = start.replace(b"\0", b"").upper()  # in UTF-16 too
    if start.startswith(b"\n\n\xfe\xfe"):
        return "Bruker OPUS", partial(containers.read_opus, choice=column)
    if start.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")) or (suffix == ".mat" and b"\0" in start[:4]):
        return _MATLAB, partial(containers.read_matlab, choice=column, axis=axis)
    if suffix == ".spe" and b"\0" in start:  # gamma spectrometers give the suffix to text
        return "Princeton SPE", partial(containers.read_spe, choice=column)
    if start.startswith(b"PEPE2D"):
        return "PerkinElmer", vendors.read_perkinelmer
    if start.startswith(b"WDF1") or suffix == ".wdf":
        return "Renishaw WDF", vendors.read_wdf
    if start.startswith(b"Spectral Data File") or suffix in (".spa", ".spg"):
        return "Thermo OMNIC", vendors.read_omnic
    if suffix == ".spc":
        return "Galactic SPC", vendors.read_spc
    if b"##JCAMP" in text or b"##XYDATA" in text:
        return "JCAMP-DX", vendors.read_jcamp
    if suffix in _CLOSED_FORMATS:
        raise InputError(
            f"{name} is in {_CLOSED_FORMATS[suffix]}'s own format, which is not read. "
            "Export it from the instrument's software as text or SPC."
        )
    return None


_CLOSED_FORMATS = {".l6s": "LabSpec", ".l6m": "LabSpec", ".ngs": "LabSpec", ".wip": "WITec", ".srs": "OMNIC"}
