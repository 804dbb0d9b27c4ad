"""XGBoost's gradient-boosted trees, trained by its booster and scored from their leaves."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.utils import Tags

from aliquot.models.forest.trees import LEAF, UNLIMITED, TreeClassifier, Trees, as_float32
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from xgboost import Booster


class BoostedTrees(TreeClassifier):
    """The parameters and defaults are those of `xgboost.XGBClassifier`, and gaps are allowed.

    XGBoost adds its leaves in float32. Here they are added in float64, as in the exported graph, so the two
    still agree after calibration has stretched them. Once fitted, it needs no XGBoost.

    Args:
        n_estimators: Rounds of boosting.
        max_depth: Of each tree; 0 sets no limit.
        learning_rate: Shrinks each tree's leaves. A lower one needs more rounds.
        min_child_weight, gamma: The least hessian in a leaf, and the least gain of a split.
        reg_alpha, reg_lambda: The L1 and L2 penalties on leaves.
        subsample: The share of the rows that a tree sees.
        colsample_bytree, colsample_bylevel, colsample_bynode: The share of the columns that each may use.
        scale_pos_weight: The weight of the second of two classes.
        max_delta_step: The largest step of a leaf; 0 sets no limit.
        max_bin, tree_method: How candidate splits are found.
        num_parallel_tree: Trees in each round.
        n_jobs: Threads.
        random_state: Seeds the sampling of rows and columns.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int = 6,
        learning_rate: float = 0.3,
        min_child_weight: float = 1.0,
        gamma: float = 0.0,
        reg_alpha: float = 0.0,
        reg_lambda: float = 1.0,
        subsample: float = 1.0,
        colsample_bytree: float = 1.0,
        colsample_bylevel: float = 1.0,
        colsample_bynode: float = 1.0,
        scale_pos_weight: float = 1.0,
        max_delta_step: float = 0.0,
        max_bin: int = 256,
        tree_method: str = "hist",
        num_parallel_tree: int = 1,
        n_jobs: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_child_weight = min_child_weight
        self.gamma = gamma
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.colsample_bylevel = colsample_bylevel
        self.colsample_bynode = colsample_bynode
        self.scale_pos_weight = scale_pos_weight
        self.max_delta_step = max_delta_step
        self.max_bin = max_bin
        self.tree_method = tree_method
        self.num_parallel_tree = num_parallel_tree
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def score_grid(
        cls, models: Sequence[Self], X: FloatArray, y: IntArray, test: FloatArray
    ) -> list[FloatArray]:
        """Each model's probabilities. A limit on depth that no tree exceeds needs no fit of its own."""
        scores = {}
        deeper: dict[str, tuple[int, FloatArray]] = {}
        for model in sorted(models, key=lambda model: -(model.max_depth or UNLIMITED)):
            family = repr(model.canonical_params() | {"max_depth": 0})
            # Trying deeper splits uses up random numbers, and pruning hides how deep a tree grew.
            is_comparable = not model._samples and not model.gamma and model.max_depth > 0
            if not (is_comparable and family in deeper and deeper[family][0] <= model.max_depth):
                deeper[family] = model.fit(X, y).trees_.depth, model.predict_proba(test)
            scores[model] = deeper[family][1]
        return [scores[model] for model in models]

    def canonical_params(self) -> dict[str, Any]:
        """Without sampling, parallel trees are copies of one tree that share out its weight."""
        parallel = self.num_parallel_tree if self._samples else 1
        return self.get_params(deep=False) | {"num_parallel_tree": parallel, "n_jobs": 1}

    @property
    def _samples(self) -> bool:
        return min(self.subsample, self.colsample_bytree, self.colsample_bylevel, self.colsample_bynode) < 1

    def _fit(self, X: FloatArray, y: IntArray) -> None:
        import xgboost

        classes = int(y.max()) + 1
        params = self.canonical_params() | {"n_jobs": self.n_jobs, "random_state": self.random_state or 0}
        rounds = params.pop("n_estimators")
        if rounds < 1:
            raise ValueError(f"n_estimators must be at least 1, not {rounds}.")
        if classes == 2:
            params["objective"] = "binary:logistic"
        else:
            del params["scale_pos_weight"]  # there is no positive class
            params |= {"objective": "multi:softprob", "num_class": classes}
        rows = xgboost.DMatrix(as_float32(X), y, nthread=self.n_jobs)
        booster = xgboost.Booster(params, [rows])
        for round_ in range(rounds):
            booster.update(rows, round_)
        trees = read_trees(booster, 1 if classes == 2 else classes)
        # The intercept is a probability for two classes, and one margin per class otherwise.
        self.trees_ = replace(
            trees, base=logit(trees.base) if classes == 2 else trees.base, output="log_odds"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


# The parts of XGBoost's documented JSON model that prediction needs.
class _Tree(msgspec.Struct):
    left_children: list[int]
    right_children: list[int]
    split_indices: list[int]
    split_conditions: list[float]  # at a leaf, its value
    default_left: list[int]
    sum_hessian: list[float]


class _Forest(msgspec.Struct):
    trees: list[_Tree]
    tree_info: list[int]  # the output that each tree feeds


class _Booster(msgspec.Struct):
    model: _Forest


class _Learner(msgspec.Struct):
    gradient_booster: _Booster
    learner_model_param: dict[str, str]


class _Saved(msgspec.Struct):
    learner: _Learner


_DECODER = msgspec.json.Decoder(_Saved)


def read_trees(booster: "Booster", outputs: int) -> Trees:
    learner = _DECODER.decode(booster.save_raw("json")).learner
    forest = learner.gradient_booster.model
    sizes = [len(tree.left_children) for tree in forest.trees]

    def joined(name: str, dtype: type) -> NDArray[Any]:
        return np.fromiter(chain.from_iterable(getattr(tree, name) for tree in forest.trees), dtype)

    left, conditions = joined("left_children", np.int32), joined("split_conditions", np.float32)
    is_leaf = left == LEAF
    value = np.zeros((len(left), outputs))
    value[np.arange(len(left)), np.repeat(forest.tree_info, sizes)] = np.where(is_leaf, conditions, 0)
    intercept = np.array(json.loads(learner.learner_model_param["base_score"]), dtype=np.float64)
    return Trees(
        starts=np.cumsum([0, *sizes]),
        feature=np.where(is_leaf, np.int32(LEAF), joined("split_indices", np.int32)),
        threshold=np.nextafter(conditions, np.float32(-np.inf)),  # XGBoost tests "less than"
        left=left,
        right=joined("right_children", np.int32),
        missing_left=joined("default_left", np.bool_),
        value=value,
        cover=joined("sum_hessian", np.float64),
        base=intercept,
        output="raw_value",
    )
