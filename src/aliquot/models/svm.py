"""Support vector machines whose probabilities are a fixed function of the margin."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from sklearn.utils import check_scalar

from aliquot.estimators.notes import FitNote
from aliquot.models.base import Classifier
from aliquot.models.linear import probabilities
from aliquot.targets.classes.output import scored_classes
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.errors import suggestion

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

KERNELS = ("linear", "poly", "rbf", "sigmoid")
MOST_ITERATIONS = 2_000_000  # on unscaled input libsvm may otherwise never end
FEW_ROWS = 150  # up to which `SVC`'s checks cost more than its fit


class Svm(Classifier):
    """As scikit-learn's `SVC`, with one machine per class against the rest when there are more than two.

    Probabilities are the sigmoid or softmax of the margins. They rank as the margins do, need no inner
    folds, and are calibrated later like any other score. The linear kernel keeps only `coef_` and
    `intercept_`; the others keep their support vectors, which are training rows.

    Args:
        C: The cost of a row inside the margin. Raising it fits the training rows more closely.
        kernel: "linear", "poly", "rbf" or "sigmoid".
        degree: Of the "poly" kernel.
        gamma: "scale", "auto" or a number. Raising it narrows the kernel.
        coef0: The constant in the "poly" and "sigmoid" kernels.
        class_weight: "balanced" weighs each side by the inverse of its size.
    """

    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_class_weight_classifiers": "class_weight is 'balanced' or None, not a weight per class"
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        class_weight: str | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.class_weight = class_weight

    @classmethod
    def score_grid(
        cls, models: Sequence[Self], X: FloatArray, y: IntArray, test: FloatArray
    ) -> list[FloatArray]:
        """Each model's probabilities. Our checks of the input are made once."""
        (X, y), test = models[0]._training_data(X, y), models[0]._scoring_data(test)
        for model in models:
            model._fit(X, y)
        return [model._proba(test) for model in models]

    @property
    def embeds_rows(self) -> bool:
        return self.kernel != "linear"

    def decision_function(self, X: ArrayLike) -> FloatArray:
        margins = self._margins(self._scoring_data(X))
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def to_onnx(self, graph: "Graph", x: str) -> str:
        if self.embeds_rows:
            margins = graph.affine(self._kernel_to_onnx(graph, x), self.dual_coef_.T, self.intercept_)
        else:
            margins = graph.affine(x, self.coef_.T, self.intercept_)
        return graph.probabilities(margins, len(self.intercept_))

    def _fit(self, X: FloatArray, y: IntArray) -> None:
        if self.kernel not in KERNELS:
            raise ValueError(f"There is no kernel {self.kernel!r}. {suggestion(self.kernel, KERNELS)}")
        if self.class_weight not in (None, "balanced"):
            raise ValueError(f"class_weight is 'balanced' or null, not {self.class_weight!r}.")
        if isinstance(self.gamma, str) and self.gamma not in ("scale", "auto"):
            raise ValueError(f"gamma is 'scale', 'auto' or a number, not {self.gamma!r}.")
        if not self.C > 0:
            raise ValueError(f"C must be above 0, not {self.C}.")
        check_scalar(self.degree, "degree", Integral, min_val=0)
        if not isinstance(self.gamma, str):
            check_scalar(self.gamma, "gamma", Real, min_val=0)
        spread = X.shape[1] * (X.var() if self.gamma == "scale" else 1)
        self.gamma_ = float(1 / (spread or 1) if self.gamma in ("scale", "auto") else self.gamma)
        solve = self._solve_few if len(X) <= FEW_ROWS else self._solve_many
        dual, self.intercept_, converged = map(
            np.array,
            zip(*(solve(X, y == target) for target in scored_classes(int(y.max()) + 1)), strict=True),
        )
        if not converged.all():
            warnings.warn("The SVM stopped before it converged; put `scale` before it.", FitNote, 2)
        if self.embeds_rows:
            support = np.flatnonzero(dual.any(axis=0))
            self.support_vectors_, self.dual_coef_ = X[support], dual[:, support]
        else:
            self.coef_ = dual @ X

    def _solve_many(self, X: FloatArray, is_target: BoolArray) -> tuple[FloatArray, float, bool]:
        """Each row's signed weight, the intercept, and whether the solver converged."""
        machine = SVC(**self.get_params() | {"gamma": self.gamma_}, max_iter=MOST_ITERATIONS, random_state=0)
        machine.fit(X, is_target)
        dual = np.zeros(len(X))
        dual[machine.support_] = machine.dual_coef_[0]
        return dual, machine.intercept_[0], not machine.fit_status_

    def _solve_few(self, X: FloatArray, is_target: BoolArray) -> tuple[FloatArray, float, bool]:
        from aliquot.models.svm_solver import solve

        gram = self._kernel(X, X)
        if not np.isfinite(gram).all():
            raise ValueError("The values are too large for this kernel. Put `scale` before the SVM.")
        sizes, sides = np.bincount(is_target), 1 - 2.0 * is_target  # `SVC`'s, so that it takes the same steps
        limits = self.C * sides * ((sizes.mean() / sizes)[1 * is_target] if self.class_weight else 1)
        dual = np.zeros(len(X))
        intercept, converged = solve(
            gram, np.minimum(limits, 0), np.maximum(limits, 0), dual, sides, MOST_ITERATIONS
        )
        return -dual, -intercept, converged

    def _proba(self, X: FloatArray) -> FloatArray:
        return probabilities(self._margins(X))

    def _margins(self, X: FloatArray) -> FloatArray:
        if not self.embeds_rows:
            return X @ self.coef_.T + self.intercept_
        return self._kernel(X, self.support_vectors_) @ self.dual_coef_.T + self.intercept_

    def _kernel(self, X: FloatArray, vectors: FloatArray) -> FloatArray:
        """As `pairwise_kernels`, whose checks cost more than a small machine's fit."""
        if self.kernel == "linear":
            return X @ vectors.T
        if self.kernel == "rbf":
            return np.exp(-self.gamma_ * cdist(X, vectors, "sqeuclidean"))
        products = self.gamma_ * (X @ vectors.T) + self.coef0
        return products**self.degree if self.kernel == "poly" else np.tanh(products)

    def _kernel_to_onnx(self, graph: "Graph", x: str) -> str:
        vectors, gamma = self.support_vectors_, self.gamma_
        if self.kernel == "rbf":
            centre = vectors.mean(axis=0)
            x, vectors = graph.op("Sub", x, centre), vectors - centre
            cross = graph.affine(x, 2 * gamma * vectors.T, -gamma * (vectors**2).sum(axis=1))
            own = graph.op("Mul", graph.op("ReduceSumSquare", x, np.array([1])), np.float64(gamma))
            return graph.op("Exp", graph.op("Sub", cross, own))
        products = graph.affine(x, gamma * vectors.T, self.coef0)
        if self.kernel == "poly":
            return graph.op("Pow", products, np.float64(self.degree))
        return graph.op("Tanh", products)
