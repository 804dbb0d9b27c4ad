"""The permutation importance of each band of a spectrum."""

from aliquot.kinds.spectra.analyses.band_importance.compute import applies, run
from aliquot.kinds.spectra.analyses.band_importance.section import render

__all__ = ["applies", "render", "run"]
