"""Abundances of proteins, genes or metabolites."""
