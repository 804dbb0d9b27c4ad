"""The one form that every tree model takes for prediction, ONNX and TreeSHAP."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aliquot.models.base import Classifier
from aliquot.models.forest.tree_graph import write_sums
from aliquot.models.linear import probabilities
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph

# In SHAP's words. One column of log-odds is that of the second of two classes.
Output = Literal["probability", "log_odds", "raw_value"]

LEAF = -1
UNLIMITED = 2**31 - 1
_SKLEARN_TREES = {
    "DecisionTreeClassifier",
    "ExtraTreeClassifier",
    "RandomForestClassifier",
    "ExtraTreesClassifier",
}


def as_float32(values: ArrayLike) -> NDArray[np.float32]:
    """What trees compare with their thresholds. Values beyond the range of float32 take its ends."""
    largest = float(np.finfo(np.float32).max)
    return np.clip(values, -largest, largest).astype(np.float32, order="C")


@dataclass(frozen=True)
class Trees:
    """Trees whose leaves add up, as flat arrays over all their nodes.

    A row goes left if its value, rounded to float32, is at most the threshold. Thresholds are float32 too,
    so that this class, onnxruntime and SHAP, which each compare in another precision, take the same branch.
    """

    starts: IntArray  # tree t holds the nodes starts[t] to starts[t + 1]; the first is its root
    feature: NDArray[np.int32]  # LEAF at a leaf
    threshold: NDArray[np.float32]
    left: NDArray[np.int32]  # counted from the tree's root; LEAF at a leaf
    right: NDArray[np.int32]
    missing_left: BoolArray
    value: FloatArray  # nodes x outputs, already multiplied by the tree's weight
    cover: FloatArray  # the training weight that reached the node
    base: FloatArray  # added to each output
    output: Output

    @classmethod
    def from_sklearn(cls, model: Any) -> Self:
        """A fitted decision tree, forest or list of trees."""
        members = model if isinstance(model, Sequence) else getattr(model, "estimators_", [model])
        trees = [member.tree_ for member in members]
        sizes = [tree.node_count for tree in trees]

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, name) for tree in trees])

        left, exact, value = joined("children_left"), joined("threshold"), joined("value")[:, 0]
        nearest = as_float32(exact)
        return cls(
            starts=np.cumsum([0, *sizes]),
            feature=np.where(left == LEAF, LEAF, joined("feature")).astype(np.int32),
            threshold=np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest),
            left=left.astype(np.int32),
            right=joined("children_right").astype(np.int32),
            missing_left=joined("missing_go_to_left").astype(bool),
            value=value / (len(trees) * value.sum(axis=1, keepdims=True)),
            cover=joined("weighted_n_node_samples"),
            base=np.zeros(value.shape[1]),
            output="probability",
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def depth(self) -> int:
        """The most splits on the way to any leaf."""
        roots = nodes = self.starts[:-1]
        depth = 0
        while (splits := self.feature[nodes] != LEAF).any():
            nodes, roots, depth = nodes[splits], np.tile(roots[splits], 2), depth + 1
            nodes = roots + np.concatenate([self.left[nodes], self.right[nodes]])
        return depth

    def raw(self, X: FloatArray, first: int | None = None, depth: int | None = None) -> FloatArray:
        """The summed outputs; if asked, of the `first` trees only, each cut off at `depth`."""
        from aliquot.models.forest.kernels import add_leaves

        sums = np.tile(self.base, (len(X), 1))
        nodes = self.feature, self.threshold, self.left, self.right, self.missing_left, self.value
        add_leaves(as_float32(X), self.starts[:-1][:first], *nodes, depth or UNLIMITED, sums)
        return sums

    def probabilities(self, X: FloatArray, first: int | None = None, depth: int | None = None) -> FloatArray:
        sums = self.raw(X, first, depth)
        if self.output == "probability":
            return sums / sums.sum(axis=1, keepdims=True)
        return probabilities(sums)

    def for_shap(self) -> dict[str, Any]:
        """The model as `shap.TreeExplainer` takes it. Its values add up to `raw`.

        SHAP rounds the samples but not the background, so give it one that went through `as_float32`.
        """
        arrays = {
            "children_left": self.left,
            "children_right": self.right,
            "children_default": np.where(self.missing_left, self.left, self.right),
            "features": self.feature,
            "thresholds": self.threshold.astype(np.float64),
            "values": self.value,
            "node_sample_weight": self.cover,
        }
        # Copied, since SHAP overwrites the weights with those of its background.
        trees = [
            {name: array[start:stop].copy() for name, array in arrays.items()}
            for start, stop in pairwise(self.starts)
        ]
        return {
            "trees": trees,
            "base_offset": self.base,
            "tree_output": self.output,
            "input_dtype": np.float32,
        }

    def to_onnx(self, graph: "Graph", x: str) -> str:
        """`probabilities` as a graph."""
        sums = self.raw_to_onnx(graph, x)
        if self.output == "log_odds":
            return graph.probabilities(sums, len(self.base))
        return graph.op("Div", sums, graph.op("ReduceSum", sums, np.array([1])))

    def raw_to_onnx(self, graph: "Graph", x: str) -> str:
        """`raw` as a graph."""
        rounded = graph.cast(graph.cast(x, np.float32), np.float64)
        are_shares = self.output == "probability" and len(self.base) > 1
        sums = write_sums(graph, rounded, self, self.value[:, int(are_shares) :])
        if are_shares:
            # Every leaf of a tree adds up to the tree's weight, so the first class needs no walk of its own.
            others = graph.op("ReduceSum", sums, np.array([1]))
            first = graph.op("Sub", self.value[self.starts[1:] - 1].sum(), others)
            sums = graph.op("Concat", graph.op("Max", first, np.float64(0)), sums, axis=1)
        return graph.op("Add", sums, self.base)


class TreeClassifier(Classifier):
    """Fitting sets `trees_`."""

    trees_: Trees

    def _proba(self, X: FloatArray) -> FloatArray:
        return self.trees_.probabilities(X)

    def to_onnx(self, graph: "Graph", x: str) -> str:
        return self.trees_.to_onnx(graph, x)


def trees_of(model: Any) -> Trees | None:
    """Ours, or scikit-learn's. A subclass of those may predict in another way, and does not count."""
    if type(model).__module__.startswith("sklearn.") and type(model).__name__ in _SKLEARN_TREES:
        return Trees.from_sklearn(model)
    trees = getattr(model, "trees_", None)
    return trees if isinstance(trees, Trees) else None
