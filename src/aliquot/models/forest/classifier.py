"""A random forest whose trees are all grown in one compiled call."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, check_random_state, compute_sample_weight
from sklearn.utils.validation import check_array

from aliquot.models.forest.growth import Ranked, grow
from aliquot.models.forest.settings import ForestSettings
from aliquot.models.forest.trees import UNLIMITED, TreeClassifier
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import suggestion

_CRITERIA = ("gini", "entropy", "log_loss")


def draw_seed(random_state: int | np.random.RandomState | None) -> int:
    """A whole number is its own seed, which spares setting up a generator."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


class FastForestClassifier(ForestSettings, TreeClassifier):
    """Breiman's random forest. Its parameters have the names and defaults of scikit-learn's.

    Sample and class weights set a row's chance of being drawn into a tree's bootstrap. The same seed gives
    the same forest for any `n_jobs`, and one with fewer or shallower trees is a part of a larger one.

    Args:
        n_estimators: Trees.
        criterion: "gini", or "entropy", which "log_loss" is too.
        max_depth: Of each tree; None grows it until its leaves are pure.
        max_features: The columns tried at a split: "sqrt", "log2", a count, a share, or None for all.
        min_samples_leaf: The fewest distinct rows in a leaf.
        class_weight: "balanced", or a weight for each class.
        n_jobs: Threads.
        random_state: Seeds the bootstraps and the columns tried.

    >>> forest = FastForestClassifier(random_state=0).fit([[0], [1], [8], [9]], ["a", "a", "b", "b"])
    >>> forest.predict([[0.5], [8.5]]).tolist()
    ['a', 'b']
    """

    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_sample_weight_equivalence_on_dense_data": "weights equal repeats only on average"
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        max_features: str | float | None = "sqrt",
        min_samples_leaf: int = 1,
        class_weight: str | dict[Any, float] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._check_settings()
        matrix, labels = self._training_data(X, y)
        weights = None
        if sample_weight is not None or self.class_weight is not None:
            weights = compute_sample_weight(self.class_weight, self.classes_[labels])
            if sample_weight is not None:
                given = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
                if given.shape != labels.shape:
                    raise ValueError(f"sample_weight has the shape {given.shape}, not {labels.shape}.")
                weights = weights * given
            if weights.min() < 0 or not weights.any():
                raise ValueError("The weights may be neither negative nor all zero.")
        nodes = grow(
            Ranked.of(matrix),
            labels,
            trees=self.n_estimators,
            seed=draw_seed(self.random_state),
            max_depth=self.max_depth,
            max_features=self._columns_per_split(matrix.shape[1]),
            min_leaf=self.min_samples_leaf,
            entropy=self.criterion != "gini",
            weights=weights,
            threads=1 if self.n_jobs is None else effective_n_jobs(self.n_jobs),
        )
        self.trees_ = nodes.trees()
        self.feature_importances_ = nodes.importances(matrix.shape[1])
        return self

    @classmethod
    def score_grid(
        cls, models: Sequence[Self], X: FloatArray, y: IntArray, test: FloatArray
    ) -> list[FloatArray]:
        """Each model's probabilities. Those that differ only in size are parts of one grown forest."""
        families = defaultdict(list)
        for model in models:
            model._check_settings()
            families[repr(model.canonical_params() | {"n_estimators": 0, "max_depth": 0})].append(model)
        assert_all_finite(test)
        scores: dict[Self, FloatArray] = {}
        for family in families.values():
            whole = copy(family[0])
            whole.n_estimators = max(model.n_estimators for model in family)
            whole.max_depth = max(model.max_depth or UNLIMITED for model in family)
            trees = whole.fit(X, y).trees_
            scores |= {
                model: trees.probabilities(test, model.n_estimators, model.max_depth) for model in family
            }
        return [scores[model] for model in models]

    def canonical_params(self) -> dict[str, Any]:
        criterion = "entropy" if self.criterion == "log_loss" else self.criterion
        return self.get_params(deep=False) | {"criterion": criterion, "n_jobs": None}

    def _check_settings(self) -> None:
        if self.criterion not in _CRITERIA:
            raise ValueError(
                f"There is no criterion {self.criterion!r}. {suggestion(str(self.criterion), _CRITERIA)}"
            )
        super()._check_settings()
