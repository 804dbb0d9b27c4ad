"""The share of pairs that a score puts in the right order, under many weightings at once, in n log n."""

import numba
import numpy as np

from aliquot.evidence.patients import Counts
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

_BATCH = 64  # weightings that share a pass, and whose tree still fits the processor's cache


def weighted_concordance(
    scores: FloatArray,
    values: FloatArray | IntArray,
    units: IntArray,
    weights: Counts,
    is_observed: BoolArray | None = None,
    pair_weights: FloatArray | None = None,
) -> FloatArray:
    """C under each column of `weights` (units x weightings), where `units` names each sample's row.

    A higher score should go with a higher value, and tied scores count half. A value that is not observed is
    known only to be higher than it says, as in Harrell's C. A pair counts by the `pair_weights` of its lower
    member, as in Uno's. Without a pair, C is NaN.
    """
    is_observed = np.ones(len(scores), bool) if is_observed is None else is_observed
    pair_weights = np.ones(len(scores)) if pair_weights is None else pair_weights
    order = np.lexsort((is_observed, -values))
    values, ranks = values[order], np.unique(scores, return_inverse=True)[1][order]
    ordered = ranks, values.astype(float), is_observed[order], pair_weights[order], units[order]
    batches = (weights[:, start : start + _BATCH] for start in range(0, weights.shape[1], _BATCH))
    return np.concatenate([_sweep(*ordered, np.ascontiguousarray(each)) for each in batches])


def concordance(
    scores: FloatArray,
    values: FloatArray | IntArray,
    is_observed: BoolArray | None = None,
    pair_weights: FloatArray | None = None,
) -> float:
    """With every sample counted once."""
    units, once = np.zeros(len(scores), np.int64), np.ones((1, 1), np.uint8)
    return float(weighted_concordance(scores, values, units, once, is_observed, pair_weights)[0])


@numba.njit(cache=True, error_model="numpy")
def _sweep(
    ranks: IntArray,
    values: FloatArray,
    is_observed: BoolArray,
    pair_weights: FloatArray,
    units: IntArray,
    weights: Counts,
) -> FloatArray:
    """Go down the values. A Fenwick tree over the scores' ranks holds the samples known to be higher."""
    count, width = len(ranks), weights.shape[1]
    tree, at_rank = np.zeros((count + 1, width), np.int32), np.zeros((count, width), np.int32)
    higher, below = np.zeros(width, np.int32), np.zeros(width, np.int32)
    wrong, pairs = np.zeros(width), np.zeros(width)
    entered = 0
    for row in range(count):
        if not is_observed[row]:
            continue
        while values[entered] > values[row] or not is_observed[entered]:
            weight, rank = weights[units[entered]], ranks[entered]
            for column in range(width):
                higher[column] += weight[column]
                at_rank[rank, column] += weight[column]
            node = rank + 1
            while node <= count:
                for column in range(width):
                    tree[node, column] += weight[column]
                node += node & -node
            entered += 1
        below[:] = 0
        node = rank = ranks[row]
        while node > 0:
            for column in range(width):
                below[column] += tree[node, column]
            node -= node & -node
        weight = weights[units[row]]
        for column in range(width):
            own = weight[column] * pair_weights[row]
            wrong[column] += own * (below[column] + at_rank[rank, column] / 2)
            pairs[column] += own * higher[column]
    for column in range(width):
        wrong[column] = 1 - wrong[column] / pairs[column]
    return wrong
