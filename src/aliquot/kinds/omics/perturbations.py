"""What another run of the assay does to a sample."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aliquot.cohort.cohort import View
from aliquot.cohort.gaps import with_gaps
from aliquot_scorer.kinds.omics.preparation import OmicsPreparation


def perturbed(view: View, seed: int) -> Iterator[tuple[str, View]]:
    """Every other sample is changed in the opposite direction."""
    preparation = view.preparation
    assert isinstance(preparation, OmicsPreparation)
    size, scale = len(preparation.analytes), preparation.scale
    if not size:
        return
    values, signs = view.matrix[:, :size], (-1.0) ** np.arange(len(view.matrix))[:, None]
    if scale.is_logged:  # to an unknown base, if at all, so a factor cannot be applied
        name = "every analyte off by half its standard deviation"
        values = values + signs * np.ma.masked_invalid(values).std(axis=0).filled(0) / 2
    else:
        name = "all abundances off by a factor of 1.5"
        values = scale.apply((2**values - (not scale.zero_is_gap)) * 1.5**signs)
    yield name, replace(view, matrix=np.hstack([values, view.matrix[:, size:]]))
    lost = max(1, round(size / 10))
    yield f"{lost:,} of {size:,} analytes missing", with_gaps(view, size, lost, seed)
