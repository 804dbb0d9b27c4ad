"""Abundances of proteins, genes or metabolites."""

from aliquot_scorer.kinds.omics.preparation import OmicsPreparation

PREPARATION = OmicsPreparation
