"""How far a spectrum's bands lie from where training had them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.spectra.grid import Grid

_BLUR = 4.0  # cm-1: narrower than a band, wider than the noise
_REACH = 20.0  # cm-1


class Shifts(NamedTuple):
    size: FloatArray  # in cm-1; positive if the bands lie at higher wavenumbers
    likeness: FloatArray  # the correlation with the template, once the shift is undone
    gain: FloatArray  # what undoing it adds to that. A noisy spectrum's shift is any size, but gains little


def _stride(grid: Grid) -> int:
    return max(1, int(1 / grid.step))


def curvatures(spectra: FloatArray, grid: Grid) -> FloatArray:
    """Smoothed second derivatives of length one, in which the bands show and the background does not."""
    from scipy.ndimage import gaussian_filter1d

    stride, parts = _stride(grid), []
    edge = int(3 * _BLUR / (grid.step * stride)) + 1
    for stretch in grid.split(spectra):
        smooth = gaussian_filter1d(stretch, _BLUR / grid.step, axis=1, mode="nearest")[:, ::stride]
        part = np.zeros_like(smooth)
        part[:, 1:-1] = np.diff(smooth, 2)
        part[:, :edge] = part[:, -edge:] = 0  # smoothing bends the ends
        parts.append(part)
    curves = np.hstack(parts)
    return curves / np.maximum(np.linalg.norm(curves, axis=1, keepdims=True), 1e-300)


@dataclass(frozen=True)
class Template:
    lagged: FloatArray  # lags x points: the usual curvature, moved by each whole number of points
    step: float

    @classmethod
    def of(cls, curvature: FloatArray, grid: Grid) -> Self:
        step = grid.step * _stride(grid)
        reach = max(2, round(_REACH / step))
        padded = np.pad(curvature / max(float(np.linalg.norm(curvature)), 1e-300), reach)
        return cls(np.lib.stride_tricks.sliding_window_view(padded, len(curvature))[::-1].copy(), step)

    def shifts(self, curves: FloatArray) -> Shifts:
        """By cross-correlation, with a parabola through the best lag and its neighbours."""
        correlations, middle = curves @ self.lagged.T, len(self.lagged) // 2
        best = correlations[:, 1:-1].argmax(axis=1) + 1
        before, peak, after = np.take_along_axis(correlations, best[:, None] + [-1, 0, 1], axis=1).T
        bend = np.maximum(2 * peak - before - after, 1e-12)
        between = np.clip((after - before) / (2 * bend), -0.5, 0.5)
        top = peak + between * (after - before) / 4
        size = np.where(peak > 0, (best - middle + between) * self.step, 0)
        return Shifts(size, top, top - correlations[:, middle])


def shift_in_words(size: float) -> str:
    return f"shifted by about {size:+.0f} cm-1: calibrate the instrument"
