"""Interventional TreeSHAP (Lundberg et al. 2020), for all outputs and background rows in one walk.

The shap library walks every tree once for each class and each row of the background.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import beta

from aliquot.models.forest.trees import LEAF, Trees, as_float32
from aliquot_scorer.arrays import FloatArray

Array = NDArray[Any]
_BITS = 16  # background rows that walk together, as the bits of one number
_COUNTS = np.array([bits.bit_count() for bits in range(2**8)])
_SAMPLE, _BACKGROUND, _NEITHER = 1, 0, -1


def tree_shap(trees: Trees, rows: FloatArray, background: FloatArray) -> FloatArray:
    """Rows x columns x outputs. They add up to `trees.raw(rows)`, less its mean over the background."""
    values = np.zeros((*rows.shape, len(trees.base)))
    sizes = np.arange(1.0, trees.depth + 2)
    # The share of all orders in which a column comes after `i` given others, and before `j` others.
    orders = beta(sizes[:, None], sizes)
    nodes = trees.feature, trees.threshold, trees.left, trees.right, trees.missing_left, trees.value
    for first in range(0, len(background), _BITS):
        part = as_float32(background[first : first + _BITS])
        _add_values(as_float32(rows), part, trees.starts, *nodes, orders, values)
    return values / len(background)


@njit(cache=True, nogil=True)
def _add_values(
    rows: Array, background: Array, starts: Array, feature: Array, threshold: Array, left: Array,
    right: Array, missing_left: Array, value: Array, orders: Array, values: Array,
) -> None:  # fmt: skip
    """A leaf is reached when some columns come from the sample and some from the background.

    Those are the columns at which the two parted on the way there. The leaf's value is credited to the
    former and charged to the latter, and no other column matters to it.
    """
    parted, sides = np.empty(len(orders), np.int64), np.empty(len(orders), np.int64)
    # Each holds a node, the background rows that come along, the partings so far, and the last one.
    waiting = np.empty((2 * len(orders) + 1, 5), np.int64)
    for tree in range(len(starts) - 1):
        root, end = starts[tree], starts[tree + 1]
        go_left = np.zeros(end - root, np.int64)
        low, high = value.shape[1], 0  # a boosted tree feeds one output
        for node in range(root, end):
            if feature[node] == LEAF:
                for output in range(value.shape[1]):
                    if value[node, output]:
                        low, high = min(low, output), max(high, output + 1)
                continue
            for bit in range(len(background)):
                x = background[bit, feature[node]]
                go_left[node - root] |= (x <= threshold[node] or (x != x and missing_left[node])) << bit
        for row in range(len(rows) if high else 0):
            size = _wait(waiting, 0, root, 2 ** len(background) - 1, 0, LEAF, _NEITHER)
            while size:
                size -= 1
                node, along, count = waiting[size, 0], waiting[size, 1], waiting[size, 2]
                if waiting[size, 4] != _NEITHER:
                    parted[count], sides[count] = waiting[size, 3], waiting[size, 4]
                    count += 1
                column, side, own = feature[node], _NEITHER, 0
                for place in range(count):
                    own += sides[place]
                    side = sides[place] if parted[place] == column else side
                if column == LEAF:
                    many = _COUNTS[along & 255] + _COUNTS[along >> 8]
                    credit = many * orders[max(own - 1, 0), count - own]
                    charge = -many * orders[own, max(count - own - 1, 0)]
                    for place in range(count):
                        share, at = credit if sides[place] == _SAMPLE else charge, parted[place]
                        for output in range(np.uint64(low), np.uint64(high)):  # unsigned, to be vectorised
                            values[row, at, output] += share * value[node, output]
                    continue
                x = rows[row, column]
                near, far, apart = root + right[node], root + left[node], along & go_left[node - root]
                if x <= threshold[node] or (x != x and missing_left[node]):
                    near, far, apart = far, near, along ^ apart
                if side == _SAMPLE:
                    apart = 0
                size = _wait(waiting, size, near, along ^ apart, count, column, _NEITHER)
                if side == _NEITHER:
                    size = _wait(waiting, size, near, apart, count, column, _SAMPLE)
                    size = _wait(waiting, size, far, apart, count, column, _BACKGROUND)
                else:
                    size = _wait(waiting, size, far, apart, count, column, _NEITHER)


@njit(inline="always")
def _wait(waiting: Array, size: int, node: int, along: int, count: int, column: int, side: int) -> int:
    """Put a branch on the stack, which keeps it only if any background row takes it."""
    waiting[size, 0], waiting[size, 1], waiting[size, 2] = node, along, count
    waiting[size, 3], waiting[size, 4] = column, side
    return size + (along != 0)
