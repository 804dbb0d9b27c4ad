"""From calibrated probabilities to a class, and to whether that class is in doubt."""

from collections.abc import Sequence
from operator import ge

import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray


def predicted_classes(probabilities: FloatArray, threshold: float | None) -> IntArray:
    """The last of two classes from `threshold` upwards; without a threshold, the likeliest class."""
    if threshold is None:
        return probabilities.argmax(axis=-1)
    return (probabilities[..., 1] >= threshold).astype(np.int64)


def conformal_sets(probabilities: FloatArray, cutoffs: Sequence[float] | FloatArray) -> BoolArray:
    """Which classes each sample cannot rule out: those whose probability reaches their own cut-off."""
    return probabilities >= cutoffs


def uncertain(
    probabilities: FloatArray, threshold: float | None, cutoffs: Sequence[float] | FloatArray
) -> BoolArray:
    """Whether each sample's conformal set is anything but its predicted class alone."""
    predicted = predicted_classes(probabilities, threshold)[..., None] == np.arange(len(cutoffs))
    return (conformal_sets(probabilities, cutoffs) != predicted).any(axis=-1)


def decide(probabilities: FloatArray, threshold: float | None, cutoffs: Sequence[float]) -> list[int]:
    """Twice each predicted class, plus 1 if `uncertain`. For one sample, NumPy costs more than the model."""
    if len(probabilities) != 1:
        classes = predicted_classes(probabilities, threshold)
        return (2 * classes + uncertain(probabilities, threshold, cutoffs)).tolist()
    (row,) = probabilities.tolist()
    called = row.index(max(row)) if threshold is None else int(row[1] >= threshold)
    members = list(map(ge, row, cutoffs))
    return [2 * called + (not members[called] or sum(members) > 1)]
