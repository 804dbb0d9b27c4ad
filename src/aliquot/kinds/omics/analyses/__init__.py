"""The analyses that only make sense for omics. `aliquot.analyses` lists them."""
