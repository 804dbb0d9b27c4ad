"""Carry additive contributions through a function, so that they add up to its output instead."""

from collections.abc import Callable

import numpy as np

from aliquot_scorer.arrays import FloatArray

_SEGMENTS = 32
_STEP = 1e-6


def carried(values: FloatArray, base: FloatArray, link: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """From values that sum to `x - base` to values that sum to `link(x) - link(base)`.

    `values` is samples x features x inputs of `link`. They are multiplied by the mean Jacobian of `link` on
    the straight line from `base` to `x`. With two classes that is one positive factor for each sample, so
    the signs and the order of its features stay as they were.
    """
    change, width = values.sum(axis=1), values.shape[2]
    base = np.broadcast_to(base, change.shape)  # one for all samples, or one for each
    line = base[:, None] + change[:, None] * ((np.arange(_SEGMENTS) + 0.5) / _SEGMENTS)[:, None]
    ahead, behind = (
        link((line[:, :, None] + step * np.eye(width)).reshape(-1, width)).reshape(*line.shape, -1)
        for step in (_STEP, -_STEP)
    )
    jacobian = (ahead - behind).mean(axis=1) / (2 * _STEP)
    # What the quadrature missed is put right along the line.
    missed = link(base + change) - link(base) - np.einsum("ni,nio->no", change, jacobian)
    direction = change / np.maximum((change**2).sum(axis=1, keepdims=True), 1e-16)
    return values @ (jacobian + direction[:, :, None] * missed[:, None])
