"""A demo cohort for each recipe."""
