"""Trees as ONNX's TreeEnsemble, in which a leaf feeds only one output."""

from typing import TYPE_CHECKING

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph
    from aliquot.models.forest.trees import Trees


def write_sums(graph: "Graph", x: str, trees: "Trees", value: FloatArray) -> str:
    """The sum over the trees of `value`, which is nodes x outputs.

    The first ensemble gives each leaf's first output that is not 0, the next its second, and so on.
    A leaf of a few rows has only a few classes, so many classes do not need as many copies of the forest.
    """
    is_fed = (value != 0) & (trees.feature < 0)[:, None]
    leaves, outputs = np.nonzero(is_fed)
    turns = np.arange(len(leaves)) - np.searchsorted(leaves, leaves)
    total = ""
    for turn in range(turns.max(initial=0) + 1):
        own = turns == turn
        part = _ensemble(graph, x, trees, leaves[own], outputs[own], value)
        total = graph.op("Add", total, part) if total else part
    return total


def _ensemble(
    graph: "Graph", x: str, trees: "Trees", leaves: IntArray, outputs: IntArray, value: FloatArray
) -> str:
    """Only the branches that lead to these leaves. Every other ends at once, in a leaf of 0."""
    roots = trees.starts[:-1]
    root_of, nodes = np.repeat(roots, np.diff(trees.starts)), np.arange(len(value))
    # A tree that is one leaf is written as a split with that leaf on both sides.
    left, right = (np.where(trees.feature < 0, nodes, root_of + child) for child in (trees.left, trees.right))
    parent = np.empty_like(nodes)
    parent[roots] = roots
    for child in left, right:
        parent[child[child != nodes]] = nodes[child != nodes]
    is_split, reached = np.zeros(len(nodes), dtype=bool), leaves
    while len(reached := np.unique(parent[reached][~is_split[parent[reached]]])):
        is_split[reached] = True
    is_split[0] |= not len(leaves)  # an ensemble may not be empty
    split_number, leaf_number = np.cumsum(is_split) - 1, np.zeros_like(nodes)
    # Equal leaves are written once. The first is the leaf of 0.
    pairs = outputs + 1j * value[leaves, outputs]
    distinct, places = np.unique(pairs, return_inverse=True)
    leaf_number[leaves], distinct = places + 1, np.concatenate([[0], distinct])
    ends = ~is_split | (trees.feature < 0)
    number, left, right = np.where(ends, leaf_number, split_number), left[is_split], right[is_split]
    return graph.op(
        "TreeEnsemble",
        x,
        domain="ai.onnx.ml",
        n_targets=value.shape[1],
        tree_roots=split_number[roots[is_split[roots]]].tolist(),
        nodes_featureids=np.maximum(trees.feature[is_split], 0).tolist(),
        nodes_modes=np.zeros(len(left), dtype=np.uint8),  # "at most"
        nodes_splits=trees.threshold[is_split].astype(np.float64),
        nodes_missing_value_tracks_true=trees.missing_left[is_split].astype(int).tolist(),
        nodes_truenodeids=number[left].tolist(),
        nodes_trueleafs=ends[left].astype(int).tolist(),
        nodes_falsenodeids=number[right].tolist(),
        nodes_falseleafs=ends[right].astype(int).tolist(),
        leaf_targetids=distinct.real.astype(int).tolist(),
        leaf_weights=distinct.imag.copy(),
    )
