"""A small decision tree that imitates the model, and how closely it does so on rows it never saw."""

import msgspec
import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.cohort.cohort import View
from aliquot.models.ensemble import Ensemble
from aliquot.report.facts import Facts
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.classes import predicted_classes

_LEAST_LEAF_SHARE, _LEAST_LEAF_ROWS = 0.02, 5  # a smaller leaf is noise, and may point at one patient


class Question(msgspec.Struct, frozen=True):
    """Is the feature at most `threshold`; or for a category, is it `level`?"""

    feature: str
    threshold: float | None  # None with no level: is it measured at all?
    level: str | None
    if_missing: bool | None  # the answer for a gap in a number; None if the column has none


class Node(msgspec.Struct, frozen=True):
    samples: int
    call: int  # the class that the model calls most of them
    agreement: float  # the share of them that it calls so
    question: Question | None = None
    yes: "Node | None" = None
    no: "Node | None" = None


class Surrogate(AnalysisResult):
    """`tree` imitates the shipped model. For fidelity, each fold's model is imitated on its training rows."""

    tree: Node
    rows: list[int]  # the held-out samples, by position in the cohort
    model: list[int]  # their calls by the fold's model, under the shipped calibration and threshold
    imitation: list[int]  # and by the fold's tree

    @property
    def fidelity(self) -> float:
        return float(np.mean(np.equal(self.model, self.imitation)))

    def metrics(self) -> Metrics:
        return {"surrogate_fidelity": self.fidelity}


def applies(facts: Facts) -> bool:
    return facts.settings.explain.surrogate_depth > 0


def run(probe: Probe) -> Surrogate:
    """Trees imitate calls: a leaf's mean of overconfident probabilities would never reach the threshold."""
    cohort, shipped = probe.cohort, probe.model
    view, depth = cohort.views[probe.winner.view], probe.settings.explain.surrogate_depth

    def calls_of(ensemble: Ensemble) -> IntArray:
        calibrated = shipped.calibration.apply(ensemble.scores(view.matrix))
        return predicted_classes(calibrated, shipped.threshold)

    rows, model, imitation = [], [], []
    for split, ensemble in probe.fold_fits:
        calls = calls_of(ensemble)
        rows += split.test.tolist()
        model += calls[split.test].tolist()
        imitation += _Imitation(view, split.train, ensemble, calls, depth).predict(split.test).tolist()
    everyone = np.arange(len(cohort.labels))
    tree = _Imitation(view, everyone, shipped.ensemble, calls_of(shipped.ensemble), depth).node(0)
    return Surrogate(tree, rows, model, imitation)


class _Imitation:
    """A tree fitted to the model's calls. It asks about the model's inputs, in their units."""

    def __init__(self, view: View, rows: IntArray, ensemble: Ensemble, calls: IntArray, depth: int) -> None:
        from sklearn.tree import DecisionTreeClassifier

        from aliquot.features.one_hot import OneHot

        columns = view.preparation.columns()
        inputs = np.flatnonzero(
            np.isin(columns.names, [name for each in ensemble.pipelines for name in each.inputs])
        )
        self._levels, self._columns = view.preparation.levels(), columns.take(inputs)
        self._one_hot = OneHot().fit(view.matrix[np.ix_(rows, inputs)], columns=self._columns)
        self._design = self._one_hot.transform(view.matrix[:, inputs])
        least = max(_LEAST_LEAF_ROWS, round(_LEAST_LEAF_SHARE * len(rows)))
        self._classifier = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=least, random_state=0)
        self._classifier.fit(self._design[rows], calls[rows])

    def predict(self, rows: IntArray) -> IntArray:
        return self._classifier.predict(self._design[rows])

    def node(self, position: int) -> Node:
        tree = self._classifier.tree_
        shares = tree.value[position, 0]
        summary = (
            int(tree.n_node_samples[position]),
            int(self._classifier.classes_[shares.argmax()]),
            float(shares.max()),
        )
        if tree.children_left[position] < 0:
            return Node(*summary)
        low, high = self.node(tree.children_left[position]), self.node(tree.children_right[position])
        column, threshold = tree.feature[position], float(tree.threshold[position])
        name, code = self._columns.names[self._one_hot.sources_[column]], self._one_hot.levels_[column]
        title = self._columns.title(name)
        if not np.isnan(code):
            return Node(*summary, Question(title, None, self._levels[name][int(code)], None), high, low)
        values = self._design[:, column]
        if_missing = bool(tree.missing_go_to_left[position]) if np.isnan(values).any() else None
        question = Question(title, _shortest(threshold, values), None, if_missing)
        return Node(*summary, question, low, high)


def _shortest(threshold: float, values: FloatArray) -> float | None:
    """The fewest digits that divide the values as the threshold does. None if it parts off the gaps."""
    if np.isinf(threshold):
        return None
    below = values.astype(np.float32) <= np.float64(threshold)
    roundings = (float(f"{threshold:.{digits}g}") for digits in range(2, 18))
    return next((each for each in roundings if np.array_equal(values <= each, below)), threshold)
