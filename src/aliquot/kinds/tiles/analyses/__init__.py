"""The analyses that only make sense for tiles. `aliquot.analyses` lists them."""
