"""The thresholded tile: its foreground's share and box-counting dimension, as ImageJ finds them."""

import numpy as np

from aliquot_scorer.arrays import BoolArray, IntArray
from aliquot_scorer.kinds.tiles.definition import Foreground
from aliquot_scorer.kinds.tiles.readers.image import Pixels

BOX_SIZES = (2, 3, 4, 6, 8, 12, 16, 32, 64)
_CENTRED_LOG_SIZES = np.log(BOX_SIZES) - np.log(BOX_SIZES).mean()


def share_and_dimension(image: Pixels, histogram: IntArray, foreground: Foreground) -> tuple[float, float]:
    threshold = triangle_threshold(histogram)
    mask = image <= threshold if foreground == "dark" else image > threshold
    if not (area := np.count_nonzero(mask)):
        return 0.0, 0.0  # a histogram without a tail can put the threshold beyond every pixel
    slope = _CENTRED_LOG_SIZES @ np.log(box_counts(mask)) / (_CENTRED_LOG_SIZES @ _CENTRED_LOG_SIZES)
    return area / mask.size, -slope


def triangle_threshold(histogram: IntArray) -> int:
    """Zack's threshold, with ImageJ's end points. Scikit-image's lies a level or more away."""
    used = np.flatnonzero(histogram)
    low, peak, high = max(int(used[0]) - 1, 0), int(histogram.argmax()), min(int(used[-1]) + 1, 255)
    mirrored = peak - low < high - peak
    if mirrored:
        histogram, low, peak = histogram[::-1], 255 - high, 255 - peak
    tail = histogram[low : peak + 1]
    below_line = tail[-1] * np.arange(len(tail)) - (peak - low) * (tail - tail[0])
    threshold = low + int(below_line[1:].argmax())
    return 255 - threshold if mirrored else threshold


def box_counts(mask: BoolArray) -> list[int]:
    """Occupied boxes of each size, on a grid that starts at the foreground's top left corner."""
    grids = {1: mask[mask.any(axis=1).argmax() :, mask.any(axis=0).argmax() :]}
    for size in BOX_SIZES:
        factor = 3 if size == 3 else 2
        grids[size] = _merge_rows(_merge_rows(grids[size // factor], factor).T, factor).T
    return [int(np.count_nonzero(grids[size])) for size in BOX_SIZES]


def _merge_rows(grid: BoolArray, factor: int) -> BoolArray:
    merged = grid[::factor].copy(order="K")
    for offset in range(1, factor):
        rows = grid[offset::factor]
        merged[: len(rows)] |= rows
    return merged
