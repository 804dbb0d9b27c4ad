"""Simulated spectra, and files of them as instruments lay them out."""

import struct

import numpy as np

from aliquot.cohort.build import read_cohort
from tests import sheets

AXIS = np.arange(400.0, 1000.0, 2.5)


def simulated(count, axis=AXIS, seed=0, marker=1.0):
    """Whole counts: a line at 520, one at 810 of height `marker`, and a sloping background."""
    random = np.random.default_rng(seed)
    lines = [1 / (1 + ((axis - centre) / 7) ** 2) for centre in (520, 810)]
    heights = np.broadcast_to(marker, count)[:, None]
    return random.poisson(2000 * (lines[0] + heights * lines[1] + 1 + axis / 1000)).astype(float)


def text(rows, separator=","):
    cells = ([cell if isinstance(cell, str) else f"{cell:.10g}" for cell in row] for row in rows)
    return "".join(separator.join(row) + "\n" for row in cells)


def wdf(axis, spectra, planned=None, unit=1):
    """A Renishaw file of three blocks: the header, the intensities and the axis."""
    points, planned = len(axis), planned or len(spectra)
    header = bytearray(512)
    struct.pack_into("<4sIQ", header, 0, b"WDF1", 1, 512)
    struct.pack_into("<IQQIII", header, 60, points, planned, len(spectra), 1, 1, points)
    data = np.asarray(spectra, "<f4").tobytes().ljust(4 * planned * points, b"\0")
    xlist = struct.pack("<II", 19, unit) + np.asarray(axis, "<f4").tobytes()
    blocks = (
        struct.pack("<4sIQ", kind, 0, 16 + len(body)) + body
        for kind, body in [(b"DATA", data), (b"XLST", xlist)]
    )
    return bytes(header) + b"".join(blocks)


def spc(axis, spectrum, unit=13):
    """One spectrum on an even axis, as integers whose exponent stands in the main header only."""
    header = struct.pack("<BBBbIddIB", 0, 0x4B, 0, 20, len(axis), axis[0], axis[-1], 1, unit)
    return header.ljust(512 + 32, b"\0") + (spectrum * 2 ** (32 - 20)).astype("<i4").tobytes()


def jcamp(axis, spectrum, unit="1/CM"):
    fields = {"TITLE": "t", "JCAMP-DX": "4.24 $$ a remark", "XUNITS": unit, "YFACTOR": "0.5 $$ halved"}
    fields |= {"FIRSTX": axis[0], "LASTX": axis[-1], "NPOINTS": len(axis), "XYDATA": "(X++(Y..Y))"}
    rows = ([axis[start], *2 * spectrum[start : start + 8]] for start in range(0, len(axis), 8))
    return "".join(f"##{name}={value}\n" for name, value in fields.items()) + text(rows, " ") + "##END=\n"


def study_of(folder, data, **spectra):
    """A study folder with settings only; `data` adds to a wide table's."""
    data = {"path": "spectra.csv", "kind": "spectra", "label": "class", "positive": "b"} | data
    return sheets.study_of(folder, spectra={"views": {"plain": {}}} | spectra, **data)


def cohort_of(folder, data=None, **spectra):
    return read_cohort(study_of(folder, data or {}, **spectra))
