"""Instrument formats, each on its library. A reader may raise anything for a damaged file."""

import io
import logging
import re
import struct
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import numpy as np

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.text import read_lines
from aliquot_scorer.kinds.spectra.readers.spectra import Spectra, Unit, numbered_ids, unit_named

BLOCK_POINTS = 2**21

_JCAMP_POINTS = re.compile(r"##+\s*NPOINTS\s*=([^$]*)", re.IGNORECASE)
_JCAMP_TABLE = re.compile(r"##+\s*(?:XYDATA|XYPOINTS|PEAK TABLE|END)\s*=", re.IGNORECASE)
_JCAMP_DIFFERENCE, _JCAMP_REPEAT = re.compile("[%J-Rj-r]"), re.compile("[S-Zs]")
_LONGEST_JCAMP_LINE = 200  # the format says 80
_MOST_JCAMP_REMARKS = 10_000  # lines of one label's text

_SP_DATA_SET, _SP_RANGE, _SP_POINTS, _SP_UNIT, _SP_VALUES = 120, 35698, 35701, 35703, 35708
_MOST_SP_MEMBERS = 1000  # a file has about twenty

_WDF_UNITS: dict[str, Unit] = {
    "RamanShift": "cm-1", "Arbitrary": "cm-1", "Nanometre": "nm", "ElectronVolt": "eV", "Micron": "µm",
    "Pixels": "pixels",
}  # fmt: skip
_SPC_UNITS: dict[int, Unit] = {
    0: "cm-1", 1: "cm-1", 13: "cm-1", 2: "µm", 3: "nm", 14: "eV", 16: "pixels", 17: "pixels", 22: "pixels",
}  # fmt: skip
_OMNIC_UNITS: dict[str | None, Unit] = {"cm^-1": "cm-1", "nm": "nm", "um": "µm"}


def read_wdf(path: Path, name: str) -> Iterator[Spectra]:
    """Of an interrupted measurement, the spectra that were collected."""
    from wdf import Wdf, WdfBlock, WdfBlockId

    with path.open("rb") as stream:
        # The library's own walk over the blocks never ends at a block of size zero.
        blocks: dict[int, WdfBlock] = {}
        while not {WdfBlockId.DATA, WdfBlockId.XLIST} <= blocks.keys():
            block = WdfBlock.fromstream(cast(io.BytesIO, stream))
            if block.size < 16 or block.position + block.size > path.stat().st_size:
                raise EOFError
            blocks.setdefault(block.id, block)
            stream.seek(block.position + block.size)
        stream.seek(0)
        file = Wdf()
        file.open_fd(stream)
        count, points, data = file.hdr.ncollected, file.hdr.npoints, blocks[WdfBlockId.DATA]
        if not 0 < 4 * count * points <= data.size or file.hdr.xlistcount != points:
            raise EOFError
        axis = file.xlist()
        unit = _WDF_UNITS.get(axis.units.name, "another unit")
        ids, size = numbered_ids(name, count), max(1, BLOCK_POINTS // points)
        stream.seek(data.position + 16)
        for start in range(0, count, size):
            part = ids[start : start + size]
            values = np.frombuffer(stream.read(4 * len(part) * points), "<f4").reshape(len(part), points)
            yield Spectra.checked(axis, values, name, unit, part)


def read_spc(path: Path, name: str) -> Iterator[Spectra]:
    content = path.read_bytes()
    if content[1] == 0x4D:
        yield _old_spc(content, name)
        return
    from spc_io import SpcRaw

    logging.getLogger("spc_io").setLevel(logging.ERROR)  # it warns of padding at the end of a file
    file = SpcRaw.from_bytes_io(io.BytesIO(content))
    header = file.main_header
    if not header.ftflgs.TMULTI:
        file.subs[0].header.subexp = header.fexp  # the format's rule, which the library leaves out
    if header.ftflgs.TXYXYS:
        axes = [sub.xarray for sub in file.subs]
    else:
        even = np.linspace(header.ffirst, header.flast, header.fnpts)
        axes = [file.xarray if header.ftflgs.TXVALS else even] * len(file.subs)
    unit = _SPC_UNITS.get(content[28], "another unit")
    yield from _by_axis(axes, [sub.yarray for sub in file.subs], [unit] * len(axes), name)


def _old_spc(content: bytes, name: str) -> Spectra:
    """The format before 1996, which spc-io refuses: 32-bit integers with their high half first."""
    flags, _, exponent, points, first, last, unit = struct.unpack_from("<BBhfffB", content)
    if flags & 0x85:  # 16-bit values, several spectra or an uneven axis
        raise InputError(f"{name} is a rare variant of the old SPC format. Save it as new SPC or as text.")
    halves = np.frombuffer(content, [("high", "<i2"), ("low", "<u2")], int(points), offset=256)
    values = (halves["high"] * 65536.0 + halves["low"]) * 2.0 ** (exponent - 32)
    axis = np.linspace(first, last, len(values))
    return Spectra.checked(axis, values, name, _SPC_UNITS.get(unit, "another unit"))


def read_omnic(path: Path, name: str) -> Iterator[Spectra]:
    from spectrochempy_omnic import OMNICReader

    content = path.read_bytes()
    unread = len(content)  # a group's entries may all point at the same bytes

    class Bounded(OMNICReader):
        """The library sets memory aside for whatever sizes a damaged file states."""

        def _read_header(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
            header = super()._read_header(*args, **kwargs)
            if 4 * header["nx"] > len(content):
                raise EOFError
            return header

        @staticmethod
        def _getintensities(_: object, position: int) -> Any:
            nonlocal unread
            offset, size = struct.unpack_from("<II", content, position + 2)
            if (unread := unread - size) < 0:
                raise EOFError
            return np.frombuffer(content, "<f4", size // 4, offset)

    # Given bytes, it opens no path and no address.
    file = Bounded(content, suffix=".spg" if name.lower().endswith(".spg") else ".spa")
    yield Spectra.checked(file.x, file.data, name, _OMNIC_UNITS.get(file.x_units, "another unit"))


def read_perkinelmer(path: Path, name: str) -> Iterator[Spectra]:
    """After a title come blocks of an id, a size and a type. No maintained library reads them."""
    content, members = path.read_bytes(), {}
    kind, size = struct.unpack_from("<HI", content, 44)
    at, end = 50, 50 + size
    if kind != _SP_DATA_SET or end > len(content):
        raise EOFError
    for _ in range(_MOST_SP_MEMBERS):
        if at < end:
            kind, size = struct.unpack_from("<HI", content, at)
            members[kind], at = content[at + 8 : at + 6 + size], at + 6 + size
    (points,) = struct.unpack("<I", members[_SP_POINTS])
    values = np.frombuffer(members[_SP_VALUES], "<f8", points, offset=4)
    first, last = struct.unpack("<dd", members[_SP_RANGE])
    unit = unit_named(members[_SP_UNIT][2:].decode("latin-1")) or "another unit"
    yield Spectra.checked(np.linspace(first, last, points), values, name, unit)


def read_jcamp(path: Path, name: str) -> Iterator[Spectra]:
    import jcamp

    jcamp.print = _jcamp_complaint
    lines = [line.lstrip() for line in read_lines(path, name)]
    _check_jcamp(lines)
    file = jcamp.read(line.split("$$")[0] for line in lines)
    blocks = [
        block for block in file.get("children", [file]) if "peak table" not in block and len(block["y"])
    ]
    if not blocks:
        raise InputError(
            f"{name} holds no XYDATA or XYPOINTS table. Export the whole spectrum, not its peaks."
        )
    if any(len(block["y"]) != block.get("npoints", len(block["y"])) for block in blocks):
        raise EOFError
    units = [unit_named(str(block.get("xunits", "1/cm"))) or "another unit" for block in blocks]
    yield from _by_axis([block["x"] for block in blocks], [block["y"] for block in blocks], units, name)


def _check_jcamp(lines: list[str]) -> None:
    """Refuse what would cost the library far more than the file's size."""
    # It makes each axis at its stated length before it counts the values. A character holds nine at most.
    stated = [abs(float(match[1])) for line in lines if (match := _JCAMP_POINTS.match(line))]
    if max(stated, default=0) > BLOCK_POINTS or sum(stated) > 9 * sum(map(len, lines)):
        raise EOFError
    remarks, is_table = 0, False
    for line in lines:
        if line.startswith("##"):
            remarks, is_table = 0, bool(_JCAMP_TABLE.match(line))
        elif not is_table:  # it copies a label's whole text for each line of it
            if (remarks := remarks + bool(line)) > _MOST_JCAMP_REMARKS:
                raise EOFError
        elif len(line) > _LONGEST_JCAMP_LINE:  # and, for each repeat, all since the last difference
            parts = _JCAMP_DIFFERENCE.split(line.partition("$$")[0])
            if any(len(part) > _LONGEST_JCAMP_LINE and _JCAMP_REPEAT.search(part) for part in parts):
                raise EOFError


def _jcamp_complaint(message: str) -> None:
    """The library prints a failed checksum, into what may be CSV output, and reads on."""
    if message.startswith("Y-Check"):
        raise ValueError(message)


def _by_axis(
    axes: Sequence[Any], values: Sequence[Any], units: Sequence[Unit], name: str
) -> Iterator[Spectra]:
    ids = numbered_ids(name, len(axes))
    for (unit, _), group in groupby(range(len(axes)), key=lambda row: (units[row], axes[row].tobytes())):
        rows = list(group)
        yield Spectra.checked(
            axes[rows[0]], [values[row] for row in rows], name, unit, [ids[row] for row in rows]
        )
