"""Drop the columns that are too often missing."""

import warnings
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from aliquot.estimators.notes import FitNote
from aliquot.selection.base import MaskSelector


class MissingFilter(MaskSelector):
    """Keep the columns that are missing in less than `rate` of the training rows.

    With `per_class`, it is enough that this holds within one class, so a protein that is below the
    detection limit in health and plain in disease survives.

    Args:
        rate: The share of gaps at which a column is dropped.
        per_class: Whether one class under that rate is enough.
    """

    allows_gaps = True

    def __init__(self, rate: float = 0.35, per_class: bool = False) -> None:
        self.rate = rate
        self.per_class = per_class

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.rate, "rate", Real, min_val=0, max_val=1, include_boundaries="right")
        matrix, labels = self._training_data(X, y)
        gaps = np.isnan(matrix)
        parts = [gaps[labels == label] for label in np.unique(labels)] if self.per_class else [gaps]
        rates = np.min([part.mean(axis=0) for part in parts], axis=0)
        self.support_ = rates < self.rate
        if not self.support_.any():
            note = "Every feature was missing too often, so the more complete half was kept."
            warnings.warn(note, FitNote, stacklevel=2)
            self.support_ = rates <= np.median(rates)
        return self
