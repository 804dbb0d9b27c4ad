"""Keep the columns whose names match a pattern, such as one colour channel's features."""

from fnmatch import fnmatchcase
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from aliquot.selection.base import MaskSelector
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.kinds.base import Columns


class NamedColumns(MaskSelector):
    """The columns whose names match. Columns without names are called x0, x1, ...

    Args:
        like: A glob pattern, or a list of them. Each must match a column.
    """

    allows_gaps = True

    def __init__(self, like: str | list[str] = "*") -> None:
        self.like = like

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, columns: Columns | None = None) -> Self:
        validate_data(self, X, ensure_all_finite="allow-nan")
        unnamed = [f"x{position}" for position in range(self.n_features_in_)]
        names = columns.names if columns else getattr(self, "feature_names_in_", unnamed)
        self.support_ = np.zeros(len(names), dtype=bool)
        for pattern in self.like if isinstance(self.like, list) else [self.like]:
            if not any(matches := [fnmatchcase(name, str(pattern)) for name in names]):
                raise InputError(f"No column is named like {pattern!r}. The columns are {listing(names)}.")
            self.support_ |= matches
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
