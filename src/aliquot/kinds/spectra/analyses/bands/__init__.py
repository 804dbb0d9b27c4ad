"""The spectral bands: where they lie, how much they matter, and how they move from fold to fold."""

from aliquot.kinds.spectra.analyses.bands.compute import run
from aliquot.kinds.spectra.analyses.bands.section import render

__all__ = ["render", "run"]
