"""A cohort of abundances, from a wide table or from a matrix and its sample sheet."""
