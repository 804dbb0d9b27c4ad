"""A cohort of H&E tiles, from a manifest of images or of whole slides."""
