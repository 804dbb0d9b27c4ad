"""The directions of periodic structure, in the order of ImageJ's Helmholtz Analysis plugin.

Where a band-passed image u solves the Helmholtz equation, ∇²u = −k²u, for a wavelength 2π/k in the chosen
range, its gradient gives a direction. The loops run along rows and reorder no sum: they compile to vector
instructions, and yet give the same bits on every processor.
"""

from functools import cache
from math import ceil, pi, sqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.tiles.moments import spread_and_shape
from aliquot_scorer.kinds.tiles.readers.image import Pixels

Plane = NDArray[np.float32]

_SIGMA_PER_WAVELENGTH = sqrt(2) / pi  # the blur whose gain is exp(−(2·wavelength·frequency)²)
# arctan(t)/t in degrees on [0, 1], as a polynomial in t², good to float32's precision. Unlike libm's
# arctangent it vectorises.
_ARCTANGENT = tuple(
    np.polynomial.Chebyshev.interpolate(lambda s: np.degrees(np.arctan(np.sqrt(s))) / np.sqrt(s), 8, (0, 1))
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
    .astype(np.float32)
)


def orientation_moments(image: Pixels, shortest: float, longest: float) -> tuple[float, float, float]:
    """Standard deviation, skewness and excess kurtosis of the directions, which lie in 0° to 180°."""
    wave = _blur(image.astype(np.float32), 0.2 * shortest, "edge")
    wave = _blur(wave, _SIGMA_PER_WAVELENGTH * shortest, "symmetric")
    wave -= _blur(wave, _SIGMA_PER_WAVELENGTH * longest, "symmetric")
    wave -= _blur(wave, 0.4 * longest, "edge")
    least, most = np.float32((2 * pi / longest) ** 2), np.float32((2 * pi / shortest) ** 2)
    return spread_and_shape(_power_sums(np.pad(wave, 1, "edge"), least, most).sum(axis=1))


def _blur(plane: Plane, sigma: float, border: str) -> Plane:
    weights = _half_gaussian(sigma)
    rows, columns = (_padded_positions(length, len(weights) - 1, border) for length in plane.shape)
    return _convolve(plane, weights, rows, columns)


@cache
def _half_gaussian(sigma: float) -> Plane:
    radius = 2 * ceil(2 * sigma)  # four sigmas, and even: taps are added two at a time
    weights = np.exp(-0.5 * (np.arange(radius + 1) / sigma) ** 2)
    return (weights / (2 * weights.sum() - weights[0])).astype(np.float32)


@cache
def _padded_positions(length: int, radius: int, border: str) -> IntArray:
    return np.pad(np.arange(length), radius, border)  # type: ignore[call-overload]


@njit(cache=True, nogil=True)
def _convolve(plane: Plane, weights: Plane, rows: IntArray, columns: IntArray) -> Plane:
    """Blur down the columns and then along the row, one row at a time, while it is in the cache."""
    height, width = plane.shape
    radius = len(weights) - 1
    blurred = np.empty((height, width), dtype=np.float32)
    padded = np.empty(width + 2 * radius, dtype=np.float32)
    line = padded[radius:]
    for row in range(height):
        for x in range(width):
            line[x] = weights[0] * plane[row, x]
        for tap in range(1, radius, 2):
            near, far, at = weights[tap], weights[tap + 1], row + radius
            a, b = plane[rows[at - tap]], plane[rows[at + tap]]
            c, d = plane[rows[at - tap - 1]], plane[rows[at + tap + 1]]
            for x in range(width):
                line[x] += near * (a[x] + b[x]) + far * (c[x] + d[x])
        for x in range(radius):
            padded[x] = line[columns[x]]
            line[width + x] = line[columns[radius + width + x]]
        out = blurred[row]
        for x in range(width):
            out[x] = weights[0] * line[x]
        for tap in range(1, radius, 2):
            near, far = weights[tap], weights[tap + 1]
            a, b = padded[radius - tap :], padded[radius + tap :]
            c, d = padded[radius - tap - 1 :], padded[radius + tap + 1 :]
            for x in range(width):
                out[x] += near * (a[x] + b[x]) + far * (c[x] + d[x])
    return blurred


@njit(cache=True, nogil=True, error_model="numpy")
def _power_sums(wave: Plane, least: np.float32, most: np.float32) -> FloatArray:
    """For each column, the sums of the powers 0 to 4 of (direction − 90°) where k² lies in the range."""
    width = wave.shape[1] - 2
    zero, two, right_angle = np.float32(0), np.float32(2), np.float32(90)
    sums = np.zeros((5, width))
    turns, kept = np.empty(width, dtype=np.float32), np.empty(width, dtype=np.float32)
    for row in range(wave.shape[0] - 2):
        top, middle, bottom = wave[row], wave[row + 1], wave[row + 2]
        for x in range(width):
            centre, left, right, above, below = (
                middle[x + 1],
                middle[x],
                middle[x + 2],
                top[x + 1],
                bottom[x + 1],
            )
            k_squared = ((centre - left) + (centre - right) + (centre - above) + (centre - below)) / centre
            rising, falling = top[x + 2] - bottom[x], top[x] - bottom[x + 2]
            gx, gy = two * (right - left) + rising - falling, two * (above - below) + rising + falling

            slope = min(abs(gx), abs(gy)) / max(abs(gx), abs(gy), np.float32(1e-30))
            angle = zero
            for coefficient in _ARCTANGENT:
                angle = angle * (slope * slope) + coefficient
            angle *= slope
            turn = angle if abs(gx) > abs(gy) else right_angle - angle
            turn = turn if (gx < zero) != (gy < zero) else -turn

            keep = (k_squared >= least) & (k_squared <= most)
            turns[x] = turn if keep else zero
            kept[x] = keep
        for x in range(width):
            value = np.float64(turns[x])
            sums[0, x] += kept[x]
            sums[1, x] += value
            sums[2, x] += value * value
            sums[3, x] += value * value * value
            sums[4, x] += value * value * (value * value)
    return sums
