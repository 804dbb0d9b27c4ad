"""What a model predicts when one band of each spectrum is swapped for that of another spectrum."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from aliquot.models.forest.trees import LEAF, as_float32
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.models.forest.trees import Trees

PERMUTATIONS = 5  # as in the paper
BAND_WIDTH = 20.0  # cm-1; a single point can be lost without harm, for its neighbours say the same


def bands_along(axis: FloatArray, width: float) -> IntArray:
    """Each point's band, numbered from 0. A last point on a round number gets no band of its own."""
    return np.unique(np.floor(np.minimum(axis, axis.max() - 1e-6) / width), return_inverse=True)[1]


def draw_donors(rows: int, random: np.random.Generator) -> IntArray:
    """For each permutation, the row whose band each row is given."""
    return np.array([random.permutation(rows) for _ in range(PERMUTATIONS)])


def swapped(
    predict: Callable[[FloatArray], FloatArray], X: FloatArray, band_of: IntArray, donors: IntArray
) -> FloatArray:
    """Probabilities as bands x permutations x rows x classes, for any model."""
    stacked, results = np.tile(X, (len(donors), 1)), []
    for band in range(band_of.max() + 1):
        columns = np.flatnonzero(band_of == band)
        own = stacked[:, columns]
        stacked[:, columns] = X[np.ix_(donors.ravel(), columns)]
        results.append(predict(stacked).reshape(*donors.shape, -1))
        stacked[:, columns] = own
    return np.array(results)


def swapped_in_forest(
    trees: "Trees", X: FloatArray, band_of: IntArray, bands: int, donors: IntArray
) -> FloatArray:
    """The same for a forest. A swap matters only to the few trees whose path asks for the band."""
    sums = np.tile(trees.raw(X)[:, None, None, :], (1, bands, len(donors), 1))
    nodes = trees.feature, trees.threshold, trees.left, trees.right, trees.value
    _add_changes(as_float32(X), band_of, donors, trees.starts[:-1], *nodes, sums)
    return sums.transpose(1, 2, 0, 3)


@njit(cache=True)
def _add_changes(X, band_of, donors, roots, feature, threshold, left, right, value, sums):  # type: ignore[no-untyped-def]
    asked_in = np.full(sums.shape[1], -1)  # the last walk that asked for each band
    forks = np.empty(sums.shape[1], np.int64)
    walk = 0
    for root in roots:
        for row in range(len(X)):
            walk, count, leaf = walk + 1, 0, root
            while feature[leaf] != LEAF:
                column = feature[leaf]
                if asked_in[band_of[column]] != walk:
                    asked_in[band_of[column]], forks[count] = walk, leaf
                    count += 1
                leaf = root + (left[leaf] if X[row, column] <= threshold[leaf] else right[leaf])
            for fork in forks[:count]:
                band = band_of[feature[fork]]
                for permutation in range(len(donors)):
                    node = fork
                    while feature[node] != LEAF:
                        column = feature[node]
                        source = donors[permutation, row] if band_of[column] == band else row
                        node = root + (left[node] if X[source, column] <= threshold[node] else right[node])
                    for output in range(value.shape[1]):
                        sums[row, band, permutation, output] += value[node, output] - value[leaf, output]
