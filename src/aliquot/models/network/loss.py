"""The network's two losses. Each gives its value per row of the batch, and the gradient of that value."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aliquot_scorer.arrays import IntArray

Floats = NDArray[np.floating[Any]]  # float32 in training

_INPUT_DEGREES, _LATENT_DEGREES = 100, 1
_LEAST_LOG_SIMILARITY = -50  # keeps float32 clear of zero and of its slow subnormal numbers


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def cross_entropy(logits: Floats, labels: IntArray, class_weights: Floats) -> tuple[float, Floats]:
    """The mean of each row's cross-entropy times the weight of its class."""
    rows = np.arange(len(labels))
    weights = class_weights[labels] / len(labels)
    logs = log_softmax(logits)
    gradient = np.exp(logs)
    gradient[rows, labels] -= 1
    return -float(weights @ logs[rows, labels]), gradient * weights[:, None]


def manifold_divergence(inputs: Floats, latent: Floats) -> tuple[float, Floats]:
    """How far the rows' similarities in the latent layer are from those of their inputs.

    Sun et al. (2022), equations 4 to 6: the two-way divergence of P from Q, summed over all ordered
    pairs. Similarities are symmetrised as A + Aᵀ - A∘Aᵀ, which is A(2 - A) since A is symmetric.
    """
    log_input = _log_similarity(_squared_distances(inputs), _INPUT_DEGREES)
    spread = 1 + _squared_distances(latent)
    a_input, a = np.exp(log_input), _peak(_LATENT_DEGREES) / (spread * spread)
    p, not_p = a_input * (2 - a_input), np.square(1 - a_input)
    q, not_q = a * (2 - a), np.square(1 - a)
    divergence = p * np.log(p / q) + not_p * np.log(not_p / not_q)
    # The derivative by the squared latent distance is 4 times this.
    pull = (p * (1 - a) / (2 - a) - not_p * a / (1 - a)) / spread
    np.fill_diagonal(divergence, 0)
    np.fill_diagonal(pull, 0)
    gradient = latent * pull.sum(axis=1, keepdims=True) - pull @ latent
    return float(divergence.sum()) / len(latent), gradient * (16 / len(latent))


def _squared_distances(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=0)  # or float32 would lose the distances in the norms
    norms = np.square(centred).sum(axis=1)
    distances = (-2 * centred) @ centred.T
    distances += norms
    distances += norms[:, None]
    return np.maximum(distances, 0, out=distances)


def _log_similarity(squared_distances: Floats, degrees: int) -> Floats:
    logs = math.log(_peak(degrees)) - (degrees + 1) * np.log(1 + squared_distances / degrees)
    return np.maximum(logs, _LEAST_LOG_SIMILARITY, out=logs)


def _peak(degrees: int) -> float:
    """The similarity at distance 0: 2π times the squared density of Student's t."""
    return 2 / degrees * math.exp(2 * (math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2)))
