"""The analyses that only make sense for spectra. `aliquot.analyses` lists them."""
