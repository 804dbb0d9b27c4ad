"""Moments as ImageJ's Measure command reports them."""

from math import nan, sqrt

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray


def histogram_moments(histogram: IntArray) -> tuple[float, float, float, float]:
    """Mean, standard deviation, skewness and excess kurtosis of the grey levels."""
    levels = np.arange(256)
    mean = float(histogram @ levels / histogram.sum())
    return mean, *spread_and_shape((np.vander(levels - mean, 5, increasing=True).T * histogram).sum(axis=1))


def spread_and_shape(power_sums: FloatArray) -> tuple[float, float, float]:
    """Standard deviation, skewness and excess kurtosis from the sums of the values' powers 0 to 4.

    All three are NaN where the values do not vary.
    """
    count = float(power_sums[0])
    if count < 2:
        return nan, nan, nan
    mean, squares, cubes, fourths = (power_sums[1:] / count).tolist()
    variance = squares - mean**2
    if variance < 1e-9:
        return nan, nan, nan
    third = cubes - 3 * mean * squares + 2 * mean**3
    fourth = fourths - 4 * mean * cubes + 6 * mean**2 * squares - 3 * mean**4
    return sqrt(variance * count / (count - 1)), third / variance**1.5, fourth / variance**2 - 3
