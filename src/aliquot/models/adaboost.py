"""AdaBoost (SAMME), fitted by scikit-learn and kept in the form that all tree models share."""

from dataclasses import replace

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from aliquot.models.forest.trees import TreeClassifier, Trees, as_float32
from aliquot_scorer.arrays import FloatArray, IntArray


class AdaBoost(TreeClassifier):
    """Gives the probabilities of scikit-learn's `AdaBoostClassifier` on trees of `max_depth`.

    Args:
        n_estimators: The most trees; boosting ends early at a perfect fit.
        learning_rate: Shrinks each tree's weight. A lower one needs more trees.
        max_depth: Of each tree; 1 gives stumps.
        random_state: Seeds the choice among equally good splits.
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        learning_rate: float = 1.0,
        max_depth: int = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.random_state = random_state

    def _fit(self, X: FloatArray, y: IntArray) -> None:
        boosted = AdaBoostClassifier(
            DecisionTreeClassifier(max_depth=self.max_depth),
            n_estimators=self.n_estimators,
            learning_rate=self.learning_rate,
            random_state=self.random_state,
        ).fit(as_float32(X), y)
        members, classes = boosted.estimators_, len(self.classes_)
        trees = Trees.from_sklearn(members)
        # A tree casts its whole weight for its leaf's likeliest class, and against the others in equal parts.
        winners = np.concatenate([member.tree_.value[:, 0].argmax(axis=1) for member in members])
        ballots = (np.eye(classes) * classes - 1) / (classes - 1) ** 2
        if classes == 2:
            ballots = np.diff(ballots)
        weights = boosted.estimator_weights_[: len(members)] / boosted.estimator_weights_.sum()
        value = ballots[winners] * np.repeat(weights, np.diff(trees.starts))[:, None]
        self.trees_ = replace(trees, value=value, base=np.zeros(value.shape[1]), output="log_odds")
