"""What a slide's header says of its layout, colours and scale, where tiffslide does not tell."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, RESUNIT

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from tiffslide import TiffSlide

_COARSEST_SCAN = 20.0  # µm per pixel; beyond it the figure is a screen's or a printer's dots per inch
_MICRONS_IN = {"nm": 1e-3, "µm": 1, "μm": 1, "um": 1, "mm": 1e3, "cm": 1e4, "m": 1e6}
_RGB_NAMES = (["red", "green", "blue"], ["r", "g", "b"])


def open_slide(path: Path) -> "TiffSlide":
    from tiffslide import TiffSlide

    slide = TiffSlide(path)
    try:
        series = slide.ts_tifffile.series[0]
        if not slide.ts_tifffile.is_scn and series.axes not in ("YXS", "YX"):
            slide.properties = _planar_properties(series)
        slide.dimensions  # noqa: B018 (parses the header)
    except BaseException:
        slide.close()
        raise
    return slide


def _planar_properties(series: tifffile.TiffPageSeries) -> dict[str, Any]:
    """tiffslide reads colours that are stored one after another, but only under the name of channels."""
    properties: dict[str, Any] = {"tiffslide.series-index": 0, "tiffslide.series-axes": "CYX"}
    for number, level in enumerate(series.levels):
        properties[f"tiffslide.level[{number}].width"] = level.keyframe.imagewidth
        properties[f"tiffslide.level[{number}].height"] = level.keyframe.imagelength
    page = series.keyframe
    if page.resolutionunit != RESUNIT.NONE and (per_micron := page.get_resolution(RESUNIT.MICROMETER)[0]):
        properties["tiffslide.mpp-x"] = 1 / per_micron
    return properties


def is_colour(tiff: tifffile.TiffFile, series: tifffile.TiffPageSeries) -> bool:
    """Three grey pages are a fluorescence scan's, unless they are named red, green and blue."""
    if series.dtype != np.uint8:
        return False
    if series.axes == "CYX":
        pixels = _ome_pixels(tiff)
        channels = [] if pixels is None else pixels.findall("{*}Channel")
        return [channel.get("Name", "").lower() for channel in channels] in _RGB_NAMES
    is_rgb = series.keyframe.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    return is_rgb and series.axes in ("YXS", "SYX") and series.keyframe.samplesperpixel in (3, 4)


def stated_scale(slide: "TiffSlide") -> float | None:
    """The µm per pixel. OME's figure comes first, as its writers leave the TIFF's own at any default."""
    stated, factor = slide.properties.get("tiffslide.mpp-x"), 1.0
    if (pixels := _ome_pixels(slide.ts_tifffile)) is not None and "PhysicalSizeX" in pixels.attrib:
        stated, factor = (
            pixels.get("PhysicalSizeX"),
            _MICRONS_IN.get(pixels.get("PhysicalSizeXUnit", "µm"), 0),
        )
    try:
        # Aperio's scanners write the decimal mark of the computer's language.
        scale = factor * float(stated.replace(",", ".") if isinstance(stated, str) else stated or 0)
    except ValueError:
        return None
    return scale if 0 < scale < _COARSEST_SCAN else None


def _ome_pixels(tiff: tifffile.TiffFile) -> "Element | None":
    from defusedxml.ElementTree import fromstring

    return fromstring(tiff.ome_metadata).find("{*}Image/{*}Pixels") if tiff.ome_metadata else None
