"""Adam (Kingma and Ba 2015) and AdamW (Loshchilov and Hutter 2019), in one compiled pass."""

import math

import numpy as np
from numba import njit

from aliquot.models.network.loss import Floats

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8
# A dead unit's moments would decay into subnormal numbers, on which many processors crawl.
_NEGLIGIBLE = 1e-30


class Adam:
    """Updates a float32 vector in place. Weight decay joins the gradient, unless it is `decoupled`."""

    def __init__(self, parameters: Floats, weight_decay: float, decoupled: bool) -> None:
        self._parameters = parameters
        self._moments = np.zeros_like(parameters), np.zeros_like(parameters)
        self._penalty, self._decay = (0.0, weight_decay) if decoupled else (weight_decay, 0.0)
        self._steps = 0

    def step(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        correction = math.sqrt(1 - _BETA_2**self._steps)
        stride = rate * correction / (1 - _BETA_1**self._steps)
        scalars = np.array([stride, _EPSILON * correction, self._penalty, 1 - rate * self._decay], np.float32)
        _update(self._parameters, gradient, *self._moments, scalars)


@njit(cache=True, error_model="numpy")
def _update(parameters: Floats, gradient: Floats, mean: Floats, square: Floats, scalars: Floats) -> None:
    stride, epsilon, penalty, kept = scalars[0], scalars[1], scalars[2], scalars[3]
    negligible = np.float32(_NEGLIGIBLE)
    for i in range(len(parameters)):
        g = gradient[i] + penalty * parameters[i]
        m = np.float32(_BETA_1) * mean[i] + np.float32(1 - _BETA_1) * g
        v = np.float32(_BETA_2) * square[i] + np.float32(1 - _BETA_2) * g * g
        m = m if abs(m) > negligible else np.float32(0)
        v = v if v > negligible else negligible
        mean[i], square[i] = m, v
        parameters[i] = kept * parameters[i] - stride * m / (np.sqrt(v) + epsilon)
