"""XGBoost's trees, boosted on the likelihood of a number, a grade or a time to an event."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
from sklearn.utils import Tags, check_scalar

from aliquot.models.boosting import read_trees
from aliquot.models.forest.trees import as_float32
from aliquot.models.regression.base import OfGrades, OfNumbers, OfTimes, TreeRegression, each_synthetic_apart
from aliquot.models.regression.outcomes import Likelihood, Numbers
from aliquot.models.regression.solvers import refitted_own
from aliquot_scorer.arrays import FloatArray, IntArray

_ROUNDS_PER_REFIT = 20  # of the cuts between grades, which move apart as the scores spread


class _Boosted(TreeRegression):
    def __init__(
        self,
        n_estimators: int = 200,
        *,
        max_depth: int = 3,
        learning_rate: float = 0.05,
        subsample: float = 0.8,
        colsample_bytree: float | None = None,
        max_bin: int = 32,
        min_samples_leaf: int = 3,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.max_bin = max_bin
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _learn(self, X: FloatArray, outcome: Likelihood, groups: IntArray) -> None:
        import xgboost

        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        check_scalar(self.min_samples_leaf, "min_samples_leaf", Integral, min_val=1)
        # A patient's rows weigh 1 together, and that weight stands for the hessian. So XGBoost's floor on
        # a leaf's hessian is one on its patients.
        _, patients, repeats = np.unique(
            each_synthetic_apart(groups), return_inverse=True, return_counts=True
        )
        weights = 1 / repeats[patients]
        passed = ("max_depth", "learning_rate", "subsample", "max_bin")
        share = float(np.clip(300 / X.shape[1], 0.05, 0.8))
        params = {name: getattr(self, name) for name in passed} | {
            "colsample_bytree": share if self.colsample_bytree is None else self.colsample_bytree,
            # Histograms are built of every column, even of those that a tree may not use.
            "tree_method": "exact" if X.shape[1] > len(X) else "hist",
            "min_child_weight": self.min_samples_leaf - 0.99,
            "base_score": 0,
            "seed": self.random_state or 0,
            "nthread": 1,
        }
        rows = xgboost.DMatrix(as_float32(X), nthread=1)
        booster = xgboost.Booster(params, [rows])
        scores, own = np.zeros(len(X)), outcome.start
        for round_ in range(self.n_estimators):
            steps = outcome.loss(scores, own).by_score / outcome.curvature
            booster.boost(rows, round_, grad=weights * steps, hess=weights)
            scores = booster.predict(rows, output_margin=True, validate_features=False).astype(np.float64)
            if (self.n_estimators - 1 - round_) % _ROUNDS_PER_REFIT == 0:
                own = refitted_own(outcome, scores, own)
        self.trees_, self.link_ = read_trees(booster, 1), outcome.link(scores, own)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BoostedNumbers(OfNumbers, _Boosted):
    """Gradient-boosted trees for least squares. Gaps are allowed, and each patient weighs the same.

    Args:
        n_estimators: Rounds of boosting.
        max_depth: Of each tree; 0 sets no limit.
        learning_rate: Shrinks each tree's leaves. A lower one needs more rounds.
        subsample: The share of the rows that a tree sees.
        colsample_bytree: That of the columns. None takes about 300, and between 5% and 80%.
        max_bin: The most splits tried in a column. With more columns than rows, all are tried.
        min_samples_leaf: The fewest patients in a leaf.
        random_state: Seeds the sampling of rows and columns.
    """

    def _learn(self, X: FloatArray, outcome: Numbers, groups: IntArray) -> None:  # type: ignore[override]
        # XGBoost works in float32, and takes a gain below 1e-6 for none.
        mean, spread = outcome.values.mean(), outcome.values.std() or 1.0
        super()._learn(X, Numbers((outcome.values - mean) / spread), groups)
        self.trees_ = replace(self.trees_, value=self.trees_.value * spread, base=np.array([mean]))


class BoostedGrades(OfGrades, _Boosted):
    """Gradient-boosted trees for proportional odds. Gaps are allowed, and each patient weighs the same.

    Args:
        n_estimators: Rounds of boosting.
        max_depth: Of each tree; 0 sets no limit.
        learning_rate: Shrinks each tree's leaves. A lower one needs more rounds.
        subsample: The share of the rows that a tree sees.
        colsample_bytree: That of the columns. None takes about 300, and between 5% and 80%.
        max_bin: The most splits tried in a column. With more columns than rows, all are tried.
        min_samples_leaf: The fewest patients in a leaf.
        random_state: Seeds the sampling of rows and columns.
    """


class BoostedTimes(OfTimes, _Boosted):
    """Gradient-boosted trees for Cox's model. Gaps are allowed, and each patient weighs the same.

    Args:
        horizons: The times by which it gives the risk. A study sets them.
        n_estimators: Rounds of boosting.
        max_depth: Of each tree; 0 sets no limit.
        learning_rate: Shrinks each tree's leaves. A lower one needs more rounds.
        subsample: The share of the rows that a tree sees.
        colsample_bytree: That of the columns. None takes about 300, and between 5% and 80%.
        max_bin: The most splits tried in a column. With more columns than rows, all are tried.
        min_samples_leaf: The fewest patients in a leaf.
        random_state: Seeds the sampling of rows and columns.
    """

    def __init__(
        self,
        horizons: Sequence[float] = (),
        n_estimators: int = 200,
        *,
        max_depth: int = 3,
        learning_rate: float = 0.03,
        subsample: float = 0.8,
        colsample_bytree: float | None = None,
        max_bin: int = 32,
        min_samples_leaf: int = 5,
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            n_estimators, max_depth=max_depth, learning_rate=learning_rate, subsample=subsample,
            colsample_bytree=colsample_bytree, max_bin=max_bin, min_samples_leaf=min_samples_leaf,
            random_state=random_state,
        )  # fmt: skip
        self.horizons = horizons
