"""Read whole slides a region at a time."""

from dataclasses import dataclass
from importlib.util import find_spec
from math import ceil, prod
from pathlib import Path, PurePath
from typing import Self

import numpy as np
import tifffile
from PIL import Image

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.allowance import PIXELS, spend
from aliquot_scorer.kinds.tiles.definition import LARGEST_TILE
from aliquot_scorer.kinds.tiles.readers.image import Pixels, UnreadableImage, rgb_of
from aliquot_scorer.kinds.tiles.readers.slide_header import is_colour, open_slide, stated_scale

TIFF_SUFFIXES = (".tif", ".tiff")
SLIDE_SUFFIXES = (".svs", ".ndpi", ".scn", ".bif", ".qptiff")
MAX_SIDE = 1_000_000  # pixels: 25 cm at 40×
MAX_READ = 8192  # the side of the largest region that is decoded at once
# Scanners' "20×" spans 0.46 to 0.55 µm per pixel. Interpolation would alter texture more than that does.
SCALE_TOLERANCE = 0.1
_MOST_PIXELS_PER_BYTE = 5000  # a scan has tens; searching a vast empty slide would take hours
_USUAL_BLOCK_BYTES = 3 * 512**2


def is_slide(path: Path, name: str) -> bool:
    """True for a scanner's format, and for a tiled TIFF that has a pyramid or is larger than any tile."""
    suffix = PurePath(name).suffix.lower()
    if suffix not in TIFF_SUFFIXES:
        return suffix in SLIDE_SUFFIXES
    try:
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            is_large = max(page.imagewidth, page.imagelength) > LARGEST_TILE
            return page.is_tiled and (is_large or tiff.series[0].is_pyramidal)
    except Exception:  # whatever is wrong with it, the image reader will say
        return False


def scan_origin(path: Path, name: str) -> tuple[int, int]:
    """Where on the glass a slide's scanned area begins."""
    try:
        with Slide(path, name) as slide:
            return slide.origin
    except UnreadableImage:  # which is said when its tiles are read
        return 0, 0


@dataclass(frozen=True)
class Cut:
    """How tiles of `size` pixels are taken from one slide."""

    size: int
    level: int  # of the pyramid
    read: int  # a tile's side at that level
    span: int  # its side at full resolution, in which positions and annotations count


class Slide:
    """An open slide. Several threads may read from it.

    Of Leica's slides, which map the whole glass, it is the scanned area alone, as in QuPath.
    """

    def __init__(self, path: Path, name: str) -> None:
        if name.lower().endswith(".bif"):
            raise InputError(
                f"{name} is a Ventana BIF slide, whose overlapping frames are not stitched here. "
                "Export it from QuPath or the scanner's software as an OME-TIFF or a tiled TIFF."
            )
        if not find_spec("tiffslide"):
            raise InputError(f"{name} is a whole slide. Install the `slides` extra to read it.")
        self.name = name
        try:
            self._slide = open_slide(path)
            properties = self._slide.properties
            left, top, width, height = (
                properties.get(f"tiffslide.bounds-{part}") or 0 for part in ("x", "y", "width", "height")
            )
            self.origin: tuple[int, int] = left, top
            self.width, self.height = (width, height) if width else self._slide.dimensions
            series = self._slide.ts_tifffile.series[properties["tiffslide.series-index"]]
            self.microns_per_pixel = stated_scale(self._slide)
            is_rgb = is_colour(self._slide.ts_tifffile, series)
        except Exception as error:  # the parsers of five vendors' headers share no error type
            raise UnreadableImage(
                f"{name} cannot be read as a slide ({error}). Copy or export it again."
            ) from None
        try:
            if not is_rgb:
                raise InputError(
                    f"{name} is not an 8-bit RGB slide: it is grey, deeper, or has separate channels, as a "
                    "fluorescence scan does. Export the bright-field scan as 8-bit RGB."
                )
            if refusal := _refusal(series, self.width, self.height, path.stat().st_size):
                raise InputError(f"{name} {refusal}")
            # A stored block is decoded anew for each tile in it, so outsize blocks count many times.
            block = max(prod(level.keyframe.chunks) for level in series.levels)
            spend(PIXELS, self.width * self.height * max(1, block // _USUAL_BLOCK_BYTES), name)
        except BaseException:
            self._slide.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._slide.close()

    def cut(self, size: int, microns_per_pixel: float, if_unstated: float | None) -> Cut:
        """Plan to read from the coarsest level that is fine enough, and without resampling if possible."""
        own = self.microns_per_pixel or if_unstated
        if own is None:
            raise InputError(
                f"{self.name} does not state its µm per pixel. Export it with its resolution, "
                "or train with `prepare.tiles.unstated_microns_per_pixel`."
            )
        if own > microns_per_pixel * (1 + SCALE_TOLERANCE):
            raise InputError(
                f"{self.name} was scanned at {own:.3g} µm per pixel, too coarse for tiles at "
                f"{microns_per_pixel:.3g}. Scan it at a higher magnification, or "
                "train with a larger `prepare.tiles.microns_per_pixel`."
            )
        level = self._slide.get_best_level_for_downsample(microns_per_pixel / own * (1 + SCALE_TOLERANCE))
        downsample = self._slide.level_downsamples[level]
        factor = microns_per_pixel / (own * downsample)
        if abs(round(factor) / factor - 1) <= SCALE_TOLERANCE:
            factor = round(factor)
        if (read := round(size * factor)) > MAX_READ:
            raise InputError(
                f"A tile of {self.name} would span {read:,} stored pixels, and the most is {MAX_READ:,}. "
                "Export the slide with a pyramid of lower resolutions."
            )
        return Cut(size, level, read, round(read * downsample))

    def holds(self, x: int, y: int, span: int) -> bool:
        return 0 <= x <= self.width - span and 0 <= y <= self.height - span

    def tile(self, x: int, y: int, cut: Cut) -> Pixels:
        pixels = self._region(x, y, cut.level, cut.read, cut.read)
        if cut.read == cut.size:
            return pixels
        # Whole factors are averaged, as a coarser sensor would.
        method = Image.Resampling.LANCZOS if cut.read % cut.size else Image.Resampling.BOX
        return np.array(Image.fromarray(pixels).resize((cut.size, cut.size), method))

    def overview(self, longest: int) -> Image.Image:
        """The slide in about `longest` pixels. Read in blocks, since it may have no pyramid."""
        level = self._slide.get_best_level_for_downsample(max(self.width, self.height) / longest)
        width, height = (
            max(1, side * own // whole)
            for side, own, whole in zip(
                self._slide.level_dimensions[level],
                (self.width, self.height),
                self._slide.dimensions,
                strict=True,
            )
        )
        downsample = self._slide.level_downsamples[level]
        factor = max(1, max(width, height) // longest)
        block = factor * max(1, 2048 // factor)
        picture = Image.new("RGB", (ceil(width / factor), ceil(height / factor)))
        for top in range(0, height, block):
            for left in range(0, width, block):
                at = ceil(left * downsample), ceil(top * downsample)
                try:
                    pixels = self._region(*at, level, min(block, width - left), min(block, height - top))
                except UnreadableImage:
                    continue  # stays black
                picture.paste(Image.fromarray(pixels).reduce(factor), (left // factor, top // factor))
        return picture

    def _region(self, x: int, y: int, level: int, width: int, height: int) -> Pixels:
        try:
            corner = x + self.origin[0], y + self.origin[1]
            region = self._slide.read_region(corner, level, (width, height), as_array=True)
            return rgb_of(np.asarray(region, dtype=np.uint8))
        except (RuntimeError, ValueError, OSError) as error:  # every codec's error is a RuntimeError
            raise UnreadableImage(
                f"{self.name} is damaged at x={x}, y={y} ({error}). Copy it again."
            ) from None


def _refusal(series: tifffile.TiffPageSeries, width: int, height: int, file_bytes: int) -> str | None:
    block = max(max(level.keyframe.chunks) for level in series.levels)
    if max(width, height) > MAX_SIDE or block > MAX_READ:
        return (
            f"is too large to stream: a slide may have {MAX_SIDE:,} pixels a side, stored in blocks of up to "
            f"{MAX_READ:,}. Export the tissue as a tiled TIFF."
        )
    if width * height > max(MAX_READ**2, _MOST_PIXELS_PER_BYTE * file_bytes):
        return f"is all but empty: {file_bytes:,} bytes for {width:,} × {height:,} pixels. Export it again."
    return None
