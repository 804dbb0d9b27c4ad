"""Haralick's texture measures of the symmetric grey-level co-occurrence matrix, on 256 levels."""

from collections.abc import Sequence
from math import cos, radians, sin

import numpy as np
from numba import njit

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.tiles.readers.image import Pixels

_LOGS = np.log(np.maximum(np.arange(1024), 1))  # nearly all counts are small


def texture(image: Pixels, step: int, angles: Sequence[int]) -> FloatArray:
    """Angular second moment, inverse difference moment, contrast, correlation and entropy.

    Each is the mean over the angles, which are in degrees and count as scikit-image's do.
    """
    low, high = int(image.min()), int(image.max())
    offsets = [(round(step * sin(radians(angle))), round(step * cos(radians(angle)))) for angle in angles]
    return np.mean([_measures(image, down, right, low, high, _LOGS) for down, right in offsets], axis=0)


@njit(cache=True, nogil=True, error_model="numpy")
def _measures(
    image: Pixels, down: int, right: int, low: int, high: int, logs: FloatArray
) -> tuple[float, float, float, float, float]:
    height, width = image.shape
    # Rows of 256 would put a column's cells into the same few cache sets.
    pairs = np.zeros((256, 272), dtype=np.int32)
    start, stop = max(0, -right), min(width, width - right)
    for row in range(height - down):
        here, there = image[row, start:stop], image[row + down, start + right : stop + right]
        for column in range(stop - start):
            pairs[here[column], there[column]] += 1

    # Sums over the symmetric matrix, a diagonal at a time. Those of integers are exact.
    squares = differences = levels = levels_squared = 0
    nearness = information = 0.0
    for gap in range(high - low + 1):
        copies = 2 if gap else 1
        on_diagonal = 0
        for first in range(low, high - gap + 1):
            second = first + gap
            count = pairs[first, second] + pairs[second, first]
            weight = copies * count
            on_diagonal += weight
            squares += weight * count
            levels += weight * (first + second)
            levels_squared += weight * (first * first + second * second)
            information += weight * (logs[count] if count < len(logs) else np.log(count))
        differences += on_diagonal * gap * gap
        nearness += on_diagonal / (1 + gap * gap)

    total = 2.0 * (height - down) * (stop - start)
    variance = levels_squared / (2 * total) - (levels / (2 * total)) ** 2
    contrast = differences / total
    correlation = 1 - contrast / (2 * variance)
    return squares / total**2, nearness / total, contrast, correlation, np.log(total) - information / total
