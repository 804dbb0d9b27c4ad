"""Support vector machines whose probabilities are a fixed function of the margin."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from aliquot.estimators.notes import FitNote
from aliquot.models.base import Classifier
from aliquot.models.linear import probabilities
from aliquot.targets.classes.output import scored_classes
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import suggestion

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

KERNELS = ("linear", "poly", "rbf", "sigmoid")
MOST_ITERATIONS = 2_000_000  # on unscaled input libsvm may otherwise never end


class Svm(Classifier):
    """scikit-learn's `SVC`, with one machine per class against the rest when there are more than two.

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
        spread = X.shape[1] * (X.var() if self.gamma == "scale" else 1)
        self.gamma_ = float(1 / (spread or 1) if self.gamma in ("scale", "auto") else self.gamma)
        machine = SVC(**self.get_params() | {"gamma": self.gamma_}, max_iter=MOST_ITERATIONS, random_state=0)
        targets = scored_classes(int(y.max()) + 1)
        dual, self.intercept_ = np.zeros((len(targets), len(X))), np.zeros(len(targets))
        for position, target in enumerate(targets):
            machine.fit(X, y == target)
            dual[position, machine.support_] = machine.dual_coef_[0]
            self.intercept_[position] = machine.intercept_[0]
            if machine.fit_status_:
                warnings.warn("The SVM stopped before it converged; put `scale` before it.", FitNote, 2)
        if self.embeds_rows:
            support = np.flatnonzero(dual.any(axis=0))
            self.support_vectors_, self.dual_coef_ = X[support], dual[:, support]
        else:
            self.coef_ = dual @ X

    def _proba(self, X: FloatArray) -> FloatArray:
        return probabilities(self._margins(X))

    def _margins(self, X: FloatArray) -> FloatArray:
        if not self.embeds_rows:
            return X @ self.coef_.T + self.intercept_
        # Centred, since the expanded square loses the digits that an offset takes up.
        centre = self.support_vectors_.mean(axis=0) if self.kernel == "rbf" else 0
        settings = {"gamma": self.gamma_, "degree": self.degree, "coef0": self.coef0}
        kernel = pairwise_kernels(
            X - centre, self.support_vectors_ - centre, self.kernel, filter_params=True, **settings
        )
        return kernel @ self.dual_coef_.T + self.intercept_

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
