"""Five numbers about a tile's colours, which its features, being of single channels, do not show."""

import numpy as np
from numba import njit

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.tiles.readers.image import Pixels

_DENSITY = -np.log10(np.arange(1, 257) / 256)
_MOST_SIDE = 256  # pixels looked at; a larger tile is sampled


def tile_colours(rgb: Pixels) -> FloatArray:
    """In the order of `usual.Colours`."""
    stride = -(-len(rgb) // _MOST_SIDE)
    return np.array(_colours(np.ascontiguousarray(rgb[::stride, ::stride]).reshape(-1, 3), _DENSITY))


@njit(cache=True, nogil=True)
def _colours(rgb: Pixels, table: FloatArray) -> tuple[float, float, float, float, float]:
    count = len(rgb)
    density, hue = np.empty(count), np.empty(count)
    chroma = stained = foreign = np.int_(0)
    for pixel in range(count):
        red, green, blue = np.int64(rgb[pixel, 0]), np.int64(rgb[pixel, 1]), np.int64(rgb[pixel, 2])
        least, most = min(red, green, blue), max(red, green, blue)
        chroma += most - least
        if most - least > 20 or least < 150:
            stained += 1
            foreign += green >= min(red, blue)
        density[pixel], hue[pixel] = table[red] + table[green] + table[blue], table[red] - table[blue]
    mean, spread = density.mean(), density.std()
    texture = ((density - mean) * hue).mean() / (spread**2 + 1e-6)
    is_dark = density > mean + spread
    darkest = hue[is_dark].sum() / (density[is_dark].sum() + 1e-6)
    # A speck of dirt on bare glass is not the tile's stain.
    foreign_share = float(foreign / max(float(stained), count / 4))
    return float(chroma / count), foreign_share, hue.mean() / (mean + 1e-6), texture, darkest
