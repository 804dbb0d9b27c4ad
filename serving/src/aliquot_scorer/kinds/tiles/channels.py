"""The four 8-bit images of a tile, pixel for pixel as ImageJ makes them."""

from functools import cache

import numpy as np
from numba import njit

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.tiles.definition import Stain
from aliquot_scorer.kinds.tiles.readers.image import Pixels


def split_channels(rgb: Pixels, haematoxylin: Stain, eosin: Stain) -> tuple[Pixels, IntArray]:
    """The 8b, 8bw, RED and EOSIN images, and their histograms."""
    images = np.empty((4, *rgb.shape[:2]), dtype=np.uint8)
    histograms = np.zeros((4, 256), dtype=np.int64)
    _split(rgb.reshape(-1, 3), _eosin_factors(haematoxylin, eosin), images.reshape(4, -1), histograms)
    return images, histograms


@cache
def _eosin_factors(haematoxylin: Stain, eosin: Stain) -> FloatArray:
    """Colour deconvolution (Ruifrok and Johnston 2001) as a look-up table for each of R, G and B.

    Eosin's density is linear in the three optical densities, so its transmission is a product of three.
    """
    stains = np.array([haematoxylin, eosin])
    stains /= np.linalg.norm(stains, axis=1, keepdims=True)
    residual = np.sqrt(np.maximum(0, 1 - (stains**2).sum(axis=0)))
    vectors = np.vstack([stains, residual / np.linalg.norm(residual)])
    vectors[vectors == 0] = 0.001
    return (np.arange(1, 257) / 255) ** np.linalg.inv(vectors)[:, [1]]


@njit(cache=True, nogil=True)
def _split(rgb: Pixels, factors: FloatArray, images: Pixels, histograms: IntArray) -> None:
    for pixel in range(len(rgb)):
        red, green, blue = rgb[pixel, 0], rgb[pixel, 1], rgb[pixel, 2]
        images[0, pixel] = (red + green + blue + 1) // 3
        images[1, pixel] = int(0.299 * red + 0.587 * green + 0.114 * blue + 0.5)
        images[2, pixel] = red
        images[3, pixel] = int(min(255.0, 255 * factors[0, red] * factors[1, green] * factors[2, blue]) + 0.5)
        for channel in range(4):
            histograms[channel, images[channel, pixel]] += 1
