"""Whether a spectrum is of the material, and on the calibration, of training.

It is judged as measured: a baseline or a derivative removes much of what tells materials apart.
"""

from typing import Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.shift import Shifts, Template, curvatures, shift_in_words
from aliquot_scorer.kinds.spectra.steps import Steps
from aliquot_scorer.subspace import MOST_AXES, Subspace, has_enough, held_out, pooled_means
from aliquot_scorer.summaries import USUAL, rounded

LEAST_SHIFT = 2.0  # cm-1; calibrated instruments differ by less
OTHER_MATERIAL = (
    "the spectrum is not like those of training as a whole, as of a blank or another material: "
    "check the sample, its substrate and the focus, and measure again"
)
_BIN = 8.0  # cm-1: without averaging, the residual would be mostly noise
_FEWEST_BINS = 12
_MOST_CELLS = 3_000_000  # of more, evenly spaced spectra are summary enough


class UsualSpectra(msgspec.Struct, frozen=True):
    subspace: Subspace
    curvature: list[float]  # the mean spectrum's
    gain_limit: float
    least_likeness: float  # below it, the best of many lags is chance

    @classmethod
    def fit(cls, spectra: FloatArray, patients: IntArray, grid: Grid) -> Self | None:
        rows = slice(None, None, 1 + spectra.size // _MOST_CELLS)
        spectra, patients = spectra[rows], patients[rows]
        if not has_enough(patients) or (outlines := _outlines(spectra, grid)).shape[1] < _FEWEST_BINS:
            return None
        curves = curvatures(spectra, grid)

        def mean(rows: IntArray | slice) -> FloatArray:
            return pooled_means(curves[rows], patients[rows]).mean(axis=0)

        def scores(train: IntArray, test: IntArray) -> FloatArray:
            return np.array(Template.of(mean(train), grid).shifts(curves[test]))

        shifts = Shifts(*held_out(scores, patients))
        return cls(
            Subspace.fit(outlines, patients, min(MOST_AXES, outlines.shape[1] // 3), weighs=True),
            (mean(slice(None)).round(6) + 0.0).tolist(),
            rounded(np.quantile(shifts.gain, USUAL)),
            rounded(np.median(shifts.likeness) / 2),
        )

    def reasons(self, spectra: FloatArray, grid: Grid, template: Template) -> dict[int, str]:
        with np.errstate(over="ignore", invalid="ignore"):
            is_other = self.subspace.residuals(_outlines(spectra, grid)) > self.subspace.limit
            size, likeness, gain = template.shifts(curvatures(spectra, grid))
        is_shifted = (
            (np.abs(size) >= LEAST_SHIFT) & (gain > self.gain_limit) & (likeness > self.least_likeness)
        )
        return dict.fromkeys(np.flatnonzero(is_other).tolist(), OTHER_MATERIAL) | {
            row: f"the spectrum is {shift_in_words(size[row])}" for row in np.flatnonzero(is_shifted).tolist()
        }


def _outlines(spectra: FloatArray, grid: Grid) -> FloatArray:
    """Means of neighbouring points, as standard normal variates."""
    width = max(1, min(round(_BIN / grid.step), spectra.shape[1]))
    bins = spectra.shape[1] // width
    return Steps(normalise="snv").scale(spectra[:, : bins * width].reshape(-1, bins, width).mean(axis=2))
