"""Training spectra moved along their axis, as between two calibrations."""

from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates
from sklearn.base import BaseEstimator

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.kinds.spectra.grid import Grid, covered_ranges
from aliquot_scorer.kinds.spectra.shift import Template, curvatures
from aliquot_scorer.kinds.spectra.usual import LEAST_SHIFT
from aliquot_scorer.summaries import USUAL

_MOST_SHIFT = 6.0  # cm-1


class Jitter(BaseEstimator):
    """Replaces each training spectrum by shifted copies, so that a model learns to ignore a small shift.

    It acts on training rows alone, and adds nothing to the graph. A copy belongs to its original's patient.

    Args:
        shift: Copies are moved by up to this many cm-1, either way. By default as far as the training spectra
            lie apart, from 2 to 6: a larger shift stands out, and the scorer marks it.
        copies: Of each spectrum. Their shifts are spread evenly over that range.
        random_state: Seeds the shifts.
    """

    balances_classes = False

    def __init__(self, shift: float | None = None, copies: int = 1, random_state: int | None = None) -> None:
        self.shift = shift
        self.copies = copies
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any, columns: Columns | None = None) -> tuple[FloatArray, Any]:
        X = np.asarray(X, dtype=np.float64)
        if (self.shift is not None and self.shift <= 0) or self.copies < 1:
            raise ValueError("`shift` must be above 0, and `copies` at least 1.")
        if columns is not None and columns.axis is None:
            raise ValueError("it needs whole spectra. Put it before the other steps.")
        axis = np.arange(X.shape[1], dtype=np.float64) if columns is None else np.asarray(columns.axis)
        self.sample_indices_ = np.tile(np.arange(len(X)), self.copies)
        places = np.random.default_rng(self.random_state).random(len(X)) + np.arange(self.copies)[:, None]
        sizes = (self.shift or _unnoticed_shift(X, axis)) * (2 * places.ravel() / self.copies - 1)
        return shifted(X[self.sample_indices_], axis, sizes), np.asarray(y)[self.sample_indices_]


def _unnoticed_shift(spectra: FloatArray, axis: FloatArray) -> float:
    """No more than that is worth ignoring, since where a band lies may also tell the classes apart."""
    step = float(np.median(np.diff(axis)))
    curves = curvatures(spectra, grid := Grid(tuple(covered_ranges(axis, 1.5 * step)), step, step))
    sizes = Template.of(curves.mean(axis=0), grid).shifts(curves).size
    return float(np.clip(np.quantile(np.abs(sizes), USUAL), LEAST_SHIFT, _MOST_SHIFT))


def shifted(spectra: FloatArray, axis: FloatArray, sizes: FloatArray) -> FloatArray:
    """Each spectrum with its bands higher by its size. By a spline, as straight lines would smooth it."""
    points, moved = np.arange(len(axis)), np.empty(spectra.shape)
    for spectrum, size, output in zip(spectra, sizes, moved, strict=True):
        map_coordinates(spectrum, [np.interp(axis - size, axis, points)], output, mode="nearest")
    return moved
