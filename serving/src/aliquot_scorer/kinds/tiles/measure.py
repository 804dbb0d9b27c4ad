"""One tile's quality and features. Ingest leaves a faulty tile out; scoring refuses or flags it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numba import njit

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.tiles.colours import tile_colours
from aliquot_scorer.kinds.tiles.features import tile_features
from aliquot_scorer.kinds.tiles.geometry import TileGeometry
from aliquot_scorer.kinds.tiles.readers.image import Pixels, UnreadableImage
from aliquot_scorer.kinds.tiles.readers.slide import Cut, Slide

_MOST_BLACK = 0.05  # the darkest nuclei are not black; what a reader fills in beyond the scan is
_MOST_GREEN = 0.25


class TileFault(StrEnum):
    FLAT = "blank: a colour channel has no texture to measure"
    GLASS = "blank: too little tissue"
    OUTSIDE = "out of bounds: partly outside the scanned area"
    GREY = "greyscale, not RGB"
    SMALL = "smaller than the tile size"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class MeasuredTile:
    features: FloatArray  # sizes × features, and then any embedding
    colours: FloatArray  # sizes × `usual.Colours`
    tissue: float  # the share of stained pixels
    discoloured: bool  # green, which both stains absorb: ink, another stain or a decoding fault


def centre(rgb: Pixels, size: int) -> Pixels:
    top, left = ((length - size) // 2 for length in rgb.shape[:2])
    return np.ascontiguousarray(rgb[top : top + size, left : left + size])


def measure(
    rgb: Pixels, sizes: Sequence[int], geometry: TileGeometry, min_tissue: float = 0.0
) -> MeasuredTile | TileFault:
    """Measure the image's central square of each size. Its quality is that of the largest."""
    if min(rgb.shape[:2]) < max(sizes):
        return TileFault.SMALL
    tile = centre(rgb, max(sizes))
    tissue, black, green = _colour_shares(tile.reshape(-1, 3))
    if black > _MOST_BLACK:
        return TileFault.OUTSIDE
    if tissue < min_tissue:
        return TileFault.GLASS
    features = np.array([tile_features(centre(rgb, size), geometry.choices) for size in sizes])
    if not np.isfinite(features).all():
        return TileFault.FLAT
    if encoder := geometry.encoder:
        features = np.hstack([features, [encoder.embed(centre(rgb, size)) for size in sizes]])
    colours = np.array([tile_colours(centre(rgb, size)) for size in sizes])
    return MeasuredTile(features, colours, tissue, green > _MOST_GREEN)


def measure_at(
    slide: Slide, x: int, y: int, cut: Cut, sizes: Sequence[int], geometry: TileGeometry, min_tissue: float
) -> MeasuredTile | TileFault:
    if not slide.holds(x, y, cut.span):
        return TileFault.OUTSIDE
    try:
        return measure(slide.tile(x, y, cut), sizes, geometry, min_tissue)
    except UnreadableImage:
        return TileFault.UNREADABLE


@njit(cache=True, nogil=True)
def _colour_shares(rgb: Pixels) -> tuple[float, float, float]:
    stained = black = greenish = np.int_(0)
    for pixel in range(len(rgb)):
        red, green, blue = np.int32(rgb[pixel, 0]), np.int32(rgb[pixel, 1]), np.int32(rgb[pixel, 2])
        least, most = min(red, green, blue), max(red, green, blue)
        stained += (most - least > 20) | (least < 150)  # glass is pale and grey
        black += most <= 2
        greenish += green > red + 15
    return float(stained / len(rgb)), float(black / len(rgb)), float(greenish / len(rgb))
