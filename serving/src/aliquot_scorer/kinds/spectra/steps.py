"""Baseline, smoothing, derivative and normalisation of spectra on an even grid, one spectrum per row."""

import warnings
from collections.abc import Mapping
from typing import Literal

import msgspec
import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.spectra.arpls import arpls

Baseline = Literal["none", "poly", "modpoly", "imodpoly", "asls", "arpls", "airpls"]
Smoothing = Literal["none", "spline", "savgol"]
Normalisation = Literal["none", "sum", "vector", "snv", "min-max"]

BASELINE_SCALE = 50.0  # cm-1: wider than a Raman band, narrower than fluorescence


class Steps(msgspec.Struct, frozen=True):
    """The fields are those of a view in `params.yaml`."""

    baseline: Baseline = "none"
    baseline_order: int = 5
    baseline_lam: float | None = None
    smoothing: Smoothing = "none"
    spline_lam: float = 100.0
    window: float = 14.0
    derivative: int = 0
    subtract_minimum: bool = False
    normalise: Normalisation = "none"

    def shape(self, spectra: FloatArray, step: float) -> FloatArray:
        """The steps that look at neighbouring points, for one unbroken stretch of the grid."""
        if self.baseline != "none":
            spectra = spectra - self._baselines(spectra, step)
        if self.smoothing == "savgol":
            return savitzky_golay(spectra, step, self.window, self.derivative)
        if self.smoothing == "spline":
            spectra = smoothing_spline(spectra, step, self.spline_lam)
        for _ in range(self.derivative):
            spectra = np.gradient(spectra, step, axis=1)
        return spectra

    def scale(self, spectra: FloatArray) -> FloatArray:
        """The steps that look at the whole spectrum. None of them can turn it upside down."""
        if self.subtract_minimum or self.normalise == "min-max":
            spectra = spectra - spectra.min(axis=1, keepdims=True)
        match self.normalise:
            case "none":
                return spectra
            case "sum":
                size = np.maximum(spectra.sum(axis=1), _least_sum(spectra))
            case "vector":
                size = np.linalg.norm(spectra, axis=1)
            case "snv":
                spectra = spectra - spectra.mean(axis=1, keepdims=True)
                size = spectra.std(axis=1)
            case "min-max":
                size = spectra.max(axis=1)
        return spectra / np.where(size > 0, size, 1.0)[:, None]

    def lacks_sum(self, spectra: FloatArray) -> BoolArray:
        """The spectra that `scale` should divide by their sum and cannot: it is negative or nearly zero."""
        if self.normalise != "sum" or self.subtract_minimum:
            return np.zeros(len(spectra), dtype=bool)
        return spectra.sum(axis=1) < _least_sum(spectra)

    def _baselines(self, spectra: FloatArray, step: float) -> FloatArray:
        baselines = spectra.copy()  # a constant is its own baseline
        if len(rows := np.flatnonzero(np.ptp(spectra, axis=1) > 0)):
            lam = self.baseline_lam or (BASELINE_SCALE / step) ** 4
            if self.baseline == "arpls":
                baselines[rows] = arpls(spectra[rows], lam)
            else:
                options = {"poly_order": self.baseline_order} if "poly" in self.baseline else {"lam": lam}
                baselines[rows] = _each(self.baseline, spectra[rows], options)
        return baselines


def _each(method: str, spectra: FloatArray, options: Mapping[str, float]) -> list[FloatArray]:
    import pybaselines

    # One fitter for all rows keeps its design matrix; it carries nothing else between spectra.
    fit = getattr(pybaselines.Baseline(check_finite=False, assume_sorted=True), method)
    with warnings.catch_warnings(action="ignore", category=pybaselines.utils.ParameterWarning):
        return [fit(spectrum, **options)[0] for spectrum in spectra]


def _least_sum(spectra: FloatArray) -> FloatArray:
    """Half the absolute area. The sum falls below it once a quarter of that area lies below zero."""
    return np.abs(spectra).sum(axis=1) / 2


def smoothing_spline(spectra: FloatArray, step: float, lam: float) -> FloatArray:
    """What SciPy's `make_smoothing_spline` gives at the knots, in one banded solve for all spectra.

    This is Reinsch's form: (R + lam Q'Q) c = Q'y gives the curvatures c, and the fit is y - lam Q c.
    """
    from scipy.linalg import solveh_banded

    weight = lam / step**2
    diagonals = np.array([weight, step / 6 - 4 * weight, 2 * step / 3 + 6 * weight])
    system = np.repeat(diagonals[:, None], spectra.shape[1] - 2, axis=1)
    curvature = solveh_banded(system, np.diff(spectra, 2).T, check_finite=False).T
    return spectra - weight * np.diff(np.pad(curvature, ((0, 0), (2, 2))), 2)


def savitzky_golay(spectra: FloatArray, step: float, window: float, derivative: int) -> FloatArray:
    from scipy.signal import savgol_filter

    reach = min(max(2, int(window / step / 2 + 1e-9)), (spectra.shape[1] - 1) // 2)
    return savgol_filter(spectra, 2 * reach + 1, 2, deriv=derivative, delta=step, axis=1)
