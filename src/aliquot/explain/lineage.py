"""Follow a model's inputs back through its steps, to features that its user knows by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aliquot.explain.explanation import positions
from aliquot.models.protocols import DescribesColumns
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.base import Columns


def mixes(step: Any) -> bool:
    """Whether each output is a linear mix of the inputs, as in PCA."""
    return hasattr(step, "components_")


def makes_features(step: Any) -> bool:
    """Whether the outputs are features in their own right, as bands and ratios are and indicators are not."""
    return isinstance(step, DescribesColumns) and not hasattr(step, "sources_") and not mixes(step)


def by_name(values: FloatArray, names: Sequence[str], columns: Columns) -> FloatArray:
    """Sum samples x `names` x outputs into `columns`, which has each name once."""
    if tuple(names) == columns.names:
        return values
    summed = np.zeros((len(values), len(columns.names), values.shape[2]))
    np.add.at(summed.swapaxes(0, 1), positions(names, columns), values.swapaxes(0, 1))
    return summed


def unmixed(
    values: FloatArray, loadings: FloatArray, rows: FloatArray, background: FloatArray, is_linear: bool
) -> FloatArray:
    """Share each component's value out among the columns, by how far each column moved that component.

    For a linear model this gives the columns' exact SHAP values. Otherwise a component can matter although
    it has hardly moved, and its value then goes to the columns by the squares of their pulls instead.
    """
    centre = background.mean(axis=0)
    offsets = rows - centre
    moves = offsets @ loadings.T
    damping = 0 if is_linear else ((background - centre) @ loadings.T).var(axis=0) / 16
    slopes = values * (moves / (moves**2 + damping + 1e-200))[..., None]
    squares = offsets**2 + 1e-100
    left = (values - slopes * moves[..., None]) / (squares @ loadings.T**2)[..., None]
    return offsets[..., None] * (loadings.T @ slopes) + squares[..., None] * (loadings.T**2 @ left)
