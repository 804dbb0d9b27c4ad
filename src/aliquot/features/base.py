"""What transformers share: checking input once, knowing the categories, and naming their outputs."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.base import Columns


def categorical_mask(columns: Columns | None, width: int) -> BoolArray:
    return np.zeros(width, dtype=bool) if columns is None else columns.categorical


class FeatureMaker(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A transformer whose outputs are new columns. Subclasses write `columns_out`, which names them."""

    def columns_out(self, columns: Columns) -> Columns:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        inputs = super().get_feature_names_out(input_features)  # checked against those seen in `fit`
        return np.array(self.columns_out(Columns.numeric(inputs)).names, dtype=object)


class ColumnwiseTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Subclasses write `_fit` and `_transform`. Gaps (NaN) are let through."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, columns: Columns | None = None) -> Self:
        matrix = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        self._fit(matrix, categorical_mask(columns, matrix.shape[1]))
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        return self._transform(
            validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        )

    def _fit(self, X: FloatArray, categorical: BoolArray) -> None:
        raise NotImplementedError

    def _transform(self, X: FloatArray) -> FloatArray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
