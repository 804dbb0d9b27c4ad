"""Spectra from instrument files, text exports and tables."""

from aliquot_scorer.kinds.spectra.readers.formats import read_axis, read_spectra, stream_spectra
from aliquot_scorer.kinds.spectra.readers.spectra import Spectra

__all__ = ["Spectra", "read_axis", "read_spectra", "stream_spectra"]
