"""The analyses that only make sense for an outcome of classes. `aliquot.analyses` lists them."""
