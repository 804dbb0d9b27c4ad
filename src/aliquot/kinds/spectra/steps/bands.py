"""Spectral bands, found where the training spectra have peaks, and each spectrum's maximum in them."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from aliquot.estimators.notes import FitNote
from aliquot.features.base import FeatureMaker
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

EVEN_BANDS = 20
NO_AXIS = "The columns before `bands` have no wavenumbers, so their positions were used as the axis."
TOO_FEW = "Fewer than two bands of recurring peaks were found, so the axis was cut into equal bands."


class BandMaxima(FeatureMaker):
    """Each spectrum's highest intensity in each band (Bellantuono et al., 2023).

    The training spectra's peaks are pooled, and a Gaussian mixture is fitted to their positions. A component
    gives the band mean ± sigma, and overlapping bands are merged. A floor under the maxima keeps their ratios
    bounded. After fitting, `limits_` and `names_` describe the bands.

    Args:
        limits: A list of [low, high] to take as the bands. None finds them.
        prominence: The least prominence of a peak, as a share of its spectrum's range.
        max_components: Of the mixture, which BIC sizes.
        min_sigma, max_sigma: In cm-1. No component is narrower than the first; one wider than the second is
            dropped.
        min_share: A component needs as many peaks as this share of the spectra.
        floor: The least maximum, as a share of the spectrum's largest magnitude.
    """

    def __init__(
        self,
        limits: Sequence[Sequence[float]] | None = None,
        prominence: float = 0.02,
        max_components: int = 60,
        min_sigma: float = 2.0,
        max_sigma: float = 15.0,
        min_share: float = 0.1,
        floor: float = 0.01,
    ) -> None:
        self.limits = limits
        self.prominence = prominence
        self.max_components = max_components
        self.min_sigma = min_sigma
        self.max_sigma = max_sigma
        self.min_share = min_share
        self.floor = floor

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, columns: Columns | None = None) -> Self:
        for name in ("prominence", "floor"):
            check_scalar(getattr(self, name), name, Real, min_val=0, max_val=1, include_boundaries="left")
        for name in ("min_sigma", "max_sigma"):
            check_scalar(getattr(self, name), name, Real, min_val=0, include_boundaries="neither")
        check_scalar(self.max_components, "max_components", Integral, min_val=2, max_val=500)
        check_scalar(self.min_share, "min_share", Real, min_val=0, max_val=1)
        spectra = validate_data(self, X, dtype=np.float64)
        axis = np.arange(spectra.shape[1], dtype=np.float64)
        if columns is not None and columns.axis is not None:
            axis = columns.axis
        elif columns is not None:
            warnings.warn(NO_AXIS, FitNote, stacklevel=2)
        self.limits_ = self._find(spectra, axis) if self.limits is None else _checked(self.limits, axis)
        self.members_ = [_points_within(axis, low, high) for low, high in self.limits_]
        centres = tuple(f"{centre:.0f}" for centre in self.limits_.mean(axis=1))
        spans = tuple(f"{low:g}-{high:g}" for low, high in self.limits_)
        self.names_ = centres if len(set(centres)) == len(centres) else spans
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        spectra = validate_data(self, X, dtype=np.float64, reset=False)
        maxima = np.column_stack([spectra[:, members].max(axis=1) for members in self.members_])
        return np.maximum(maxima, self.floor * np.abs(spectra).max(axis=1, keepdims=True))

    def columns_out(self, columns: Columns) -> Columns:
        return columns.derived(self.names_)

    def to_onnx(self, graph: "Graph", x: str) -> str:
        across = np.array([1])
        maxima = [graph.op("ReduceMax", graph.take(x, members), across) for members in self.members_]
        floor = graph.op("Mul", graph.op("ReduceMax", graph.op("Abs", x), across), np.float64(self.floor))
        return graph.op("Max", graph.op("Concat", *maxima, axis=1), floor)

    def _find(self, spectra: FloatArray, axis: FloatArray) -> FloatArray:
        from scipy.signal import find_peaks

        from aliquot.kinds.spectra.steps.mixture import best_mixture

        peaks = np.concatenate(
            [find_peaks(row, prominence=self.prominence * np.ptp(row))[0] for row in spectra]
        )
        if len(peaks):
            step = float(np.median(np.abs(np.diff(axis))))
            mixture = best_mixture(axis[peaks], self.max_components, max(self.min_sigma, step))
            kept = (mixture.sigmas <= self.max_sigma) & (mixture.counts >= self.min_share * len(spectra))
            limits = merged(mixture.means[kept, None] + mixture.sigmas[kept, None] * [-1, 1])
            if len(limits) >= 2:
                return limits
        warnings.warn(TOO_FEW, FitNote, stacklevel=3)
        parts = np.array_split(np.sort(axis), min(EVEN_BANDS, len(axis)))
        return np.array([[part[0], part[-1]] for part in parts])


def merged(intervals: FloatArray) -> FloatArray:
    """The union of [low, high] rows, as ascending intervals that do not overlap."""
    union: list[list[float]] = []
    for low, high in sorted(intervals.tolist()):
        if union and low <= union[-1][1]:
            union[-1][1] = max(union[-1][1], high)
        else:
            union.append([low, high])
    return np.array(union).reshape(-1, 2)


def _points_within(axis: FloatArray, low: float, high: float) -> IntArray:
    """A band narrower than the axis's step takes the nearest point."""
    distance = np.maximum(np.maximum(low - axis, axis - high), 0)
    return np.flatnonzero(distance == distance.min())


def _checked(limits: Sequence[Any], axis: FloatArray) -> FloatArray:
    for band in limits if isinstance(limits, list | tuple | np.ndarray) and len(limits) else [limits]:
        is_pair = (
            isinstance(band, list | tuple | np.ndarray)
            and len(band) == 2
            and all(isinstance(edge, Real) for edge in band)
        )
        if not is_pair or not band[0] <= band[1]:
            raise InputError(
                f"params.yaml: `limits` of `bands` holds {band!r}, which is not a band. "
                "Write a list of [low, high], such as [[1000, 1006], [1150, 1160]]."
            )
        if band[0] < axis.min() or band[1] > axis.max():
            raise InputError(
                f"params.yaml: the band {list(band)} reaches beyond the spectra, which cover "
                f"{axis.min():g} to {axis.max():g} cm-1. Change `limits` of `bands`, or the crop."
            )
    return np.unique(np.array(limits, dtype=np.float64), axis=0)
