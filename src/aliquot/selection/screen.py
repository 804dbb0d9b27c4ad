"""Keep the columns that differ most between the classes, each taken alone."""

import numpy as np

from aliquot.selection.ranked import RankedSelector
from aliquot_scorer.arrays import FloatArray, IntArray


class UnivariateScreen(RankedSelector):
    """The top `k` by the ANOVA F statistic, which for two classes ranks as Pearson's |r| does.

    Args:
        k: How many input columns to keep.
        alpha: Keep only as many as pass this false discovery rate, and at least one.
    """

    def _rank(self, design: FloatArray, targets: FloatArray, sources: IntArray) -> IntArray:
        return np.argsort(-np.square(targets.T @ design).sum(axis=0), kind="stable")
