"""Where the classes' spectra differ, and how the spectra spread whatever their class."""

from aliquot.kinds.spectra.analyses.contrasts.compute import left_out, run
from aliquot.kinds.spectra.analyses.contrasts.section import render

__all__ = ["left_out", "render", "run"]
