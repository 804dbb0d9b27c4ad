"""A cohort of spectra, from a wide table, a manifest, or one file and its sample sheet."""
