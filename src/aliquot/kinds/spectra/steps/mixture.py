"""A one-dimensional Gaussian mixture on a histogram, without random starts, sized by BIC."""

from typing import NamedTuple

import numpy as np
from numba import njit

from aliquot_scorer.arrays import FloatArray, IntArray

TOLERANCE = 1e-5  # EM stops when the log-likelihood per point gains less
MOST_STEPS = 300
NEGLIGIBLE = 30.0  # a component this far below the likeliest, in logarithms, gets no share of a point


class Mixture(NamedTuple):
    means: FloatArray
    sigmas: FloatArray
    counts: FloatArray  # the points that each component accounts for
    bic: float


def best_mixture(points: FloatArray, max_components: int, min_sigma: float) -> Mixture:
    """Of the mixtures with unequal variances, the one of lowest BIC. Each starts from exact k-means.

    Points on a grid coincide, so without `min_sigma` BIC rewards components that collapse onto one value.
    """
    positions, counts = np.unique(points, return_counts=True)
    weights = counts.astype(np.float64)
    cuts = np.zeros((min(max_components, len(positions)), len(positions) + 1), dtype=np.int64)
    sums = [
        np.concatenate([[0], np.cumsum(weights * (positions - positions[0]) ** power)]) for power in (0, 1)
    ]
    _cut_into_clusters(sums[0], sums[1], np.zeros(cuts.shape), cuts)
    fits = (_fit(positions, weights, _starts(cuts[:size]), min_sigma) for size in range(1, len(cuts) + 1))
    return min(fits, key=lambda mixture: mixture.bic)


def _starts(cuts: IntArray) -> IntArray:
    """The first position of each cluster."""
    edges = [cuts.shape[1] - 1]
    for last_cut in cuts[::-1]:
        edges.append(last_cut[edges[-1]])
    return np.array(edges[:0:-1])


def _fit(positions: FloatArray, weights: FloatArray, starts: IntArray, min_sigma: float) -> Mixture:
    moments = np.array([np.add.reduceat(weights * positions**power, starts) for power in range(3)])
    scratch = np.empty((4, len(starts)))
    log_likelihood = _maximise(positions, weights, float(min_sigma), moments, scratch)
    bic = (3 * len(starts) - 1) * np.log(weights.sum()) - 2 * log_likelihood
    return Mixture(scratch[0], scratch[1] ** -0.5, moments[0], bic)


@njit(cache=True, error_model="numpy")
def _cut_into_clusters(count: FloatArray, total: FloatArray, explained: FloatArray, cuts: IntArray) -> None:
    """cuts[k, end]: where the last cluster starts, when the positions before `end` form the best k + 1."""
    for k in range(cuts.shape[0]):
        for end in range(k + 1, cuts.shape[1]):
            if k == 0:
                explained[k, end] = total[end] * total[end] / count[end]
                continue
            explained[k, end] = -1.0
            # One more cluster never moves the last cut to the left.
            for start in range(cuts[k - 1, end] if cuts[k - 1, end] > k else k, end):
                inside = total[end] - total[start]
                gain = explained[k - 1, start] + inside * inside / (count[end] - count[start])
                if gain > explained[k, end]:
                    explained[k, end], cuts[k, end] = gain, start


@njit(cache=True, error_model="numpy")
def _maximise(
    positions: FloatArray, weights: FloatArray, min_sigma: float, moments: FloatArray, scratch: FloatArray
) -> float:
    """EM from each component's count, sum and sum of squares. Leaves means and precisions in `scratch`."""
    size, points = moments.shape[1], 0.0
    mean, precision, log_height, share = scratch[0], scratch[1], scratch[2], scratch[3]
    for weight in weights:
        points += weight
    log_likelihood = -np.inf
    for _ in range(MOST_STEPS):
        for k in range(size):
            count = moments[0, k] + 1e-300
            mean[k] = moments[1, k] / count
            variance = moments[2, k] / count - mean[k] * mean[k]
            precision[k] = 1 / (variance if variance > min_sigma * min_sigma else min_sigma * min_sigma)
            log_height[k] = np.log(count / points) + 0.5 * np.log(precision[k] / (2 * np.pi))
            moments[0, k] = moments[1, k] = moments[2, k] = 0.0
        before, log_likelihood = log_likelihood, 0.0
        for at in range(len(positions)):
            x, top, density = positions[at], -np.inf, 0.0
            for k in range(size):
                share[k] = log_height[k] - 0.5 * precision[k] * (x - mean[k]) * (x - mean[k])
                top = share[k] if share[k] > top else top
            for k in range(size):
                share[k] = np.exp(share[k] - top) if share[k] > top - NEGLIGIBLE else 0.0
                density += share[k]
            log_likelihood += weights[at] * (top + np.log(density))
            scale = weights[at] / density
            for k in range(size):
                moments[0, k] += scale * share[k]
                moments[1, k] += scale * share[k] * x
                moments[2, k] += scale * share[k] * x * x
        if log_likelihood - before < TOLERANCE * points:
            break
    return log_likelihood
