"""The compiled forest, grown on numbers, on grades and on times to an event."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from aliquot.models.forest.classifier import draw_seed
from aliquot.models.forest.growth import Nodes, Ranked, Responses, grow
from aliquot.models.forest.settings import ForestSettings
from aliquot.models.forest.trees import TreeClassifier
from aliquot.models.regression.base import (
    OfNumbers,
    OfTimes,
    TreeRegression,
    each_synthetic_apart,
    patients_of,
)
from aliquot.models.regression.links import IdentityLink
from aliquot.models.regression.outcomes import Numbers, Times
from aliquot_scorer.arrays import FloatArray, IntArray


class _GrownOnResponses(ForestSettings):
    def __init__(
        self,
        n_estimators: int = 300,
        *,
        max_depth: int | None = None,
        max_features: str | float | None = "sqrt",
        min_samples_leaf: int = 3,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _grown(self, X: FloatArray, responses: Responses) -> Nodes:
        self._check_settings()
        nodes = grow(
            Ranked.of(X),
            responses._replace(groups=each_synthetic_apart(responses.groups)),
            trees=self.n_estimators,
            seed=draw_seed(self.random_state),
            max_depth=self.max_depth,
            max_features=self._columns_per_split(X.shape[1]),
            min_leaf=self.min_samples_leaf,
        )
        self.feature_importances_ = nodes.importances(X.shape[1])
        return nodes


class RegressionForest(_GrownOnResponses, OfNumbers, TreeRegression):
    """Breiman's regression forest. Its bootstraps draw patients.

    Args:
        n_estimators: Trees.
        max_depth: Of each tree; None sets no limit.
        max_features: The columns tried at a split: "sqrt", "log2", a count, a share, or None for all.
        min_samples_leaf: The fewest patients in a leaf.
        random_state: Seeds the bootstraps and the columns tried.
    """

    def _learn(self, X: FloatArray, outcome: Numbers, groups: IntArray) -> None:
        mean = outcome.values.mean()
        nodes = self._grown(X, Responses((outcome.values - mean)[:, None], 1, groups))
        draws, sums = nodes.counts.T
        self.trees_ = nodes.averaging((mean + sums / draws)[:, None], draws, "raw_value")
        self.link_ = IdentityLink()


class OrdinalForest(_GrownOnResponses, TreeClassifier):
    """A forest whose splits lower the ranked probability score, which counts a far miss more than a near one.

    The grades are in the order in which their labels sort. Its bootstraps draw patients.

    Args:
        n_estimators: Trees.
        max_depth: Of each tree; None sets no limit.
        max_features: The columns tried at a split: "sqrt", "log2", a count, a share, or None for all.
        min_samples_leaf: The fewest patients in a leaf.
        random_state: Seeds the bootstraps and the columns tried.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        matrix, grades = self._training_data(X, y)
        is_above = (grades[:, None] > np.arange(len(self.classes_) - 1)).astype(np.float64)
        nodes = self._grown(matrix, Responses(is_above, is_above.shape[1], patients_of(matrix, groups)))
        self.trees_ = nodes._replace(counts=np.abs(np.diff(nodes.counts, append=0))).trees()
        return self


class SurvivalForest(_GrownOnResponses, OfTimes, TreeRegression):
    """A forest of relative risk trees (LeBlanc and Crowley 1992), split on log-rank scores.

    A leaf holds the log of its events over those that the cohort's hazard expects of its follow-up. It keeps
    no curve, so no time of an event. Its bootstraps draw patients.

    Args:
        horizons: The times by which it gives the risk. A study sets them.
        n_estimators: Trees.
        max_depth: Of each tree; None sets no limit.
        max_features: The columns tried at a split: "sqrt", "log2", a count, a share, or None for all.
        min_samples_leaf: The fewest patients in a leaf.
        random_state: Seeds the bootstraps and the columns tried.
    """

    def __init__(
        self,
        horizons: Sequence[float] = (),
        n_estimators: int = 300,
        *,
        max_depth: int | None = None,
        max_features: str | float | None = "sqrt",
        min_samples_leaf: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.horizons = horizons
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _learn(self, X: FloatArray, outcome: Times, groups: IntArray) -> None:
        alike = np.zeros(len(X))
        excess = -outcome.loss(alike, outcome.start).by_score  # a row's event, less the events expected of it
        nodes = self._grown(X, Responses(np.column_stack([excess, outcome.strata]), 1, groups))
        draws, excesses, events = nodes.counts.T
        ratios = (events + 0.5) / (events - excesses + 0.5)  # half an event keeps a leaf without any finite
        self.trees_ = nodes.averaging(np.log(ratios)[:, None], draws, "raw_value")
        self.link_ = outcome.link(alike, outcome.start)
