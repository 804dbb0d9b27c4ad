"""From a measured spectrum to a row of the model's input."""

from aliquot_scorer.kinds.spectra.preparation import SpectraPreparation

__all__ = ["PREPARATION", "SpectraPreparation"]

PREPARATION = SpectraPreparation
