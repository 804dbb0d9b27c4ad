"""What the codes of a prepared matrix's categories stand for."""

from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.kinds.omics.preparation import OmicsPreparation
from aliquot_scorer.kinds.table.preparation import Input, TablePreparation


def levels_of(preparation: Preparation) -> dict[str, tuple[str, ...]]:
    """Each categorical column's levels. A value's code is its position among them."""
    inputs: tuple[Input, ...] = ()
    if isinstance(preparation, TablePreparation):
        inputs = preparation.inputs
    elif isinstance(preparation, OmicsPreparation):
        inputs = preparation.covariates
    return {each.name: each.levels for each in inputs if each.levels}
