"""Samples that have lost some values."""

from dataclasses import replace

import numpy as np

from aliquot.cohort.cohort import View


def with_gaps(view: View, among: int, lost: int, seed: int) -> View:
    """Each sample loses `lost` of its first `among` columns, drawn at random."""
    matrix = view.matrix.copy()
    order = np.random.default_rng(seed).random((len(matrix), among)).argsort(axis=1)
    np.put_along_axis(matrix, order[:, :lost], np.nan, axis=1)
    return replace(view, matrix=matrix)
