"""The spectra of a Princeton Instruments file, by spexread. Runs in `process`, and offers each region."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import xarray
from spexread.parsing import parse_spe_data, parse_spe_metadata

if TYPE_CHECKING:
    from aliquot_scorer.io.binary.process import Caller, Rows

xarray.DataArray([0], coords={"x": [0]})  # its first array imports much, which is not the file's doing


def read(path: str, caller: "Caller") -> "Rows":
    about = parse_spe_metadata(path)
    if about.FrameInfo.count * about.FrameInfo.stride > Path(path).stat().st_size:
        raise EOFError
    laser = _laser_line(path, 4100 + about.FrameInfo.count * about.FrameInfo.stride)
    for region in parse_spe_data(Path(path), about):
        caller.check_cells(region.size)
        axis, unit = (
            (region["wavelength"], "nm") if "wavelength" in region.coords else (region["x"], "pixels")
        )
        if region.size != region.sizes["frame"] * axis.size:
            caller.refuse(" is an image of the detector, not a spectrum. Bin its rows, and save it again.")
        points = axis.values.astype("f8")
        if not points.any():  # WinSpec's polynomial, where nobody calibrated
            points, unit = region["x"].values.astype("f8"), "pixels"
        if laser and unit == "nm":
            points, unit = 1e7 / laser - 1e7 / points, "cm-1"
        values = region.values.reshape(-1, axis.size).astype("f8")
        caller.offer((region.name, unit, [(array.shape, array.tobytes()) for array in (values, points)]), [])
    return ()


def _laser_line(path: str, footer: int) -> float:
    """In nm, if it was entered in LightField; the library does not keep it."""
    with Path(path).open("rb") as stream:
        stream.seek(footer)
        found = re.search(rb'<WavelengthMapping [^<>]*?laserLine="([\d.]+)"', stream.read())
    return float(found[1]) if found else 0.0
