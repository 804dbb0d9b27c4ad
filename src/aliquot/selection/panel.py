"""Choose a small panel of inputs that complement each other."""

import numpy as np

from aliquot.selection.ranked import RankedSelector
from aliquot_scorer.arrays import FloatArray, IntArray


class ForwardPanel(RankedSelector):
    """Add, `k` times, the input that most improves a ridge regression on the classes.

    The penalty grows with columns per row. With many rows this is plain forward selection, which
    skips redundant inputs; with few it nears a univariate screen, which chases less noise.

    Args:
        k: How many input columns to keep.
        alpha: Keep only as many as pass this false discovery rate, and at least one.
    """

    def _rank(self, design: FloatArray, targets: FloatArray, sources: IntArray) -> IntArray:
        rows, width = design.shape
        penalty = min(width, rows)
        # A pivoted Cholesky factorisation of the penalised Gram matrix, one column at a time.
        unexplained = np.square(design).sum(axis=0) + penalty
        products = design.T @ targets
        factors = np.empty((width, 0))
        order: list[int] = []
        while len(order) < width and len(set(sources[order])) < self.k:
            gains = np.square(products).sum(axis=1) / unexplained
            gains[order] = -1
            best = int(gains.argmax())
            pivot = np.sqrt(unexplained[best])
            factor = (design.T @ design[:, best] - factors @ factors[best]) / pivot
            products = products - np.outer(factor, products[best] / pivot)
            unexplained = unexplained - np.square(factor)
            factors = np.column_stack([factors, factor])
            order.append(best)
        return np.array(order)
