"""What another laboratory, or an incomplete form, does to a row."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aliquot.cohort.cohort import View
from aliquot.cohort.gaps import with_gaps

_MOST_CODES = 10


def perturbed(view: View, seed: int) -> Iterator[tuple[str, View]]:
    matrix, width = view.matrix, view.matrix.shape[1]
    is_measured = (np.diff(np.sort(matrix, axis=0), axis=0) > 0).sum(axis=0) >= _MOST_CODES
    is_measured &= ~view.preparation.columns().categorical
    if is_measured.any():
        errors = np.random.default_rng(seed).choice([-0.05, 0.05], matrix.shape) * is_measured
        yield "each measurement off by 5%", replace(view, matrix=matrix * (1 + errors))
    yield "one input missing", with_gaps(view, width, 1, seed)
