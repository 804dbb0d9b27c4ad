"""A kernel classifier that keeps no training row."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from aliquot.models.base import Classifier
from aliquot.models.lda import ShrinkageLda
from aliquot.models.sine import sine_in_place
from aliquot_scorer.arrays import FloatArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

_FEW_COLUMNS = 100
_MOST_CELLS = 20_000_000  # of the feature matrix; long tables get fewer features


class FourierKernel(Classifier):
    """Shrinkage LDA on random Fourier features (Rahimi and Recht 2007), which approximate the RBF kernel.

    Args:
        n_components: Fourier features. More approximate the kernel better; long tables get fewer.
        gamma: A multiple of scikit-learn's `gamma="scale"`. Raising it narrows the kernel.
        random_state: Seeds the frequencies and the inner folds.
    """

    def __init__(self, n_components: int = 1024, gamma: float = 1.0, random_state: int = 0) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        matrix, labels = self._training_data(X, y)
        pairs = max(1, min(self.n_components, _MOST_CELLS // len(matrix)) // 2)
        deviation = np.sqrt(2 * self.gamma / (matrix.var(axis=0).sum() or 1.0))
        directions = np.random.default_rng(self.random_state).normal(0, deviation, (matrix.shape[1], pairs))
        # A sine and a cosine of each direction vary less than two random phases would.
        self.frequencies_ = np.hstack([directions, directions])
        self.phases_ = np.repeat([0.0, np.pi / 2], pairs)
        self.head_ = ShrinkageLda(random_state=self.random_state).fit(self._features(matrix), labels, groups)
        return self

    def _features(self, X: FloatArray) -> FloatArray:
        directions = np.hsplit(self.frequencies_, 2)[0]
        # The indicators of a category with hundreds of levels are nearly all 0.
        is_sparse = X.shape[1] > _FEW_COLUMNS and np.count_nonzero(X[:1]) < X.shape[1] / 10
        angles = (csr_array(X) if is_sparse else X) @ directions
        features = np.add(angles[:, None], self.phases_.reshape(2, -1), order="C").reshape(len(X), -1)
        sine_in_place(features.reshape(-1))
        return features

    def _proba(self, X: FloatArray) -> FloatArray:
        return self.head_._proba(self._features(X))  # sines need no check

    def to_onnx(self, graph: "Graph", x: str) -> str:
        if len(self.head_.coef_) > 1:
            sines = graph.op("Sin", graph.affine(x, self.frequencies_, self.phases_))
            return self.head_.to_onnx(graph, sines)
        # For one logit, a direction's weighted sine and cosine add up to one shifted sine: half the work.
        of_sine, of_cosine = np.split(self.head_.coef_[0], 2)
        angles = graph.affine(x, self.frequencies_[:, : len(of_sine)], np.arctan2(of_cosine, of_sine))
        amplitudes = np.hypot(of_sine, of_cosine)[:, None]
        return graph.probabilities(
            graph.affine(graph.op("Sin", angles), amplitudes, self.head_.intercept_), 1
        )
