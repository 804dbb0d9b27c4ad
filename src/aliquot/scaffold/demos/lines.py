"""The line shapes of simulated Raman spectra."""

from typing import Any

import numpy as np

from aliquot_scorer.arrays import FloatArray


def lorentzians(
    lines: dict[int, Any], axis: FloatArray, variation: float, random: np.random.Generator
) -> FloatArray:
    """The sum of lines given as centre: (height, half width), each a little moved and rescaled."""
    centres = np.array(list(lines)) + random.normal(0, 0.6, len(lines))
    heights, widths = np.array(list(lines.values())).T
    shapes = 1 / (1 + ((axis[:, None] - centres) / widths) ** 2)
    return (shapes * heights * random.lognormal(0, variation, len(lines))).sum(axis=1)
