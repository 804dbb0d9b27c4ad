"""Principal components."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_is_fitted, validate_data

from aliquot.features.base import FeatureMaker
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


class Pca(FeatureMaker):
    """PCA that keeps fewer than `n_components` when a small fold has no more to give.

    Args:
        n_components: The most components.
        random_state: Seeds the randomised solver, which large matrices get.
    """

    def __init__(self, n_components: int = 10, random_state: int | None = None) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        matrix = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        kept = min(self.n_components, len(matrix) - 1, matrix.shape[1])
        pca = PCA(kept, random_state=self.random_state).fit(matrix)
        self.mean_, self.components_ = pca.mean_, pca.components_
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        return (validate_data(self, X, reset=False, dtype=np.float64) - self.mean_) @ self.components_.T

    def columns_out(self, columns: Columns) -> Columns:
        return columns.derived([f"component {number + 1}" for number in range(len(self.components_))])

    def to_onnx(self, graph: "Graph", x: str) -> str:
        return graph.op("MatMul", graph.op("Sub", x, self.mean_), self.components_.T)
