"""Where a slide's tiles lie. A position is a tile's top left corner, in full-resolution pixels."""

from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.io.limits import check_limit

if TYPE_CHECKING:
    from shapely import Geometry

MAX_TILES = 2_000_000  # a whole 26 × 76 mm glass at 20× has 120,000 tiles of 256 pixels
_PROBES = 6  # points along each side of a tile's core


def tile_id(slide: str, x: int, y: int) -> str:
    return f"{slide}_x{x}_y{y}"


def position_of(identifier: str) -> tuple[int, int]:
    _, x, y = identifier.rsplit("_", 2)
    return int(x[1:]), int(y[1:])


def cover_slide(width: int, height: int, span: int, name: str) -> IntArray:
    """A grid over the whole slide, row by row. The last row and column may overhang."""
    return _grid(np.zeros(2), ceil(width / span), ceil(height / span), span, name)


def cover_area(area: "Geometry", span: int, core: float, name: str) -> IntArray:
    """The tiles whose central square, `core` pixels wide, lies at least half inside the area.

    Each polygon has a grid of its own, centred on it, so that a region the size of a tile gives that tile.
    """
    import shapely

    offsets = span / 2 + core * ((np.arange(_PROBES) + 0.5) / _PROBES - 0.5)
    found, tried = [np.empty((0, 2), dtype=np.int64)], 0
    for polygon in shapely.get_parts(area):
        if polygon.is_empty:
            continue
        low, high = np.reshape(polygon.bounds, (2, 2))
        counts = np.maximum(1, np.round((high - low) / span))
        corners = _grid((low + high - counts * span) / 2, int(counts[0]), int(counts[1]), span, name, tried)
        tried += len(corners)
        shapely.prepare(polygon)
        x, y = corners.T
        inside = sum(shapely.contains_xy(polygon, x + dx, y + dy) for dx in offsets for dy in offsets)
        found.append(corners[2 * inside >= _PROBES**2])
    return np.unique(np.concatenate(found), axis=0)


def _grid(origin: FloatArray, columns: int, rows: int, span: int, name: str, tried: int = 0) -> IntArray:
    check_limit(tried + columns * rows, MAX_TILES, "tiles", name, "Use larger tiles or a smaller region.")
    steps = np.indices((rows, columns)).reshape(2, -1).T[:, ::-1]
    return np.round(origin).astype(np.int64) + span * steps
