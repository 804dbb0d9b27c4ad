"""What another day or another instrument does to a spectrum."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from aliquot.cohort.cohort import View
from aliquot.kinds.spectra.steps.jitter import shifted
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.spectra import SpectraPreparation

_FWHM_IN_SIGMAS = 2.355


def perturbed(view: View) -> Iterator[tuple[str, View]]:
    """Every other spectrum is changed in the opposite direction."""
    preparation, spectra = view.preparation, view.measured
    assert isinstance(preparation, SpectraPreparation) and spectra is not None
    grid, signs = preparation.grid, (-1.0) ** np.arange(len(spectra))
    for size in (3, 5):
        yield f"a shift of {size} cm⁻¹", prepared(view, shifted(spectra, grid.axis, size * signs))
    slope = np.interp(grid.axis, grid.axis[[0, -1]], [-0.1, 0.1])
    yield "a response that tilts by 20%", prepared(view, spectra * (1 + np.outer(signs, slope)))
    sigma = 6 / _FWHM_IN_SIGMAS / grid.step
    blurred = np.hstack([gaussian_filter1d(part, sigma, mode="nearest") for part in grid.split(spectra)])
    yield "bands blurred by 6 cm⁻¹", prepared(view, blurred)


def prepared(view: View, spectra: FloatArray) -> View:
    """The view of its samples, had they been measured so."""
    preparation = view.preparation
    assert isinstance(preparation, SpectraPreparation)
    return View(preparation, preparation.steps.scale(preparation.shape(spectra)), spectra, view.warnings)
