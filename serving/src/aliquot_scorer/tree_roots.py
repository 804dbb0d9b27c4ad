"""The way round a fault of onnxruntime before 1.30, which Intel Macs and older systems cannot leave behind.

Its TreeEnsemble takes a root for a leaf when both children have the same number, though leaves and splits
are numbered apart (https://github.com/microsoft/onnxruntime/issues/24679).
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime

from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    import onnx

_MENDED_IN = (1, 30)
_MARK = "No root of a tree has two children of the same number."
_OPERATOR = b"\x22\x0cTreeEnsemble"  # a node's `op_type`, as protobuf writes it


def renumber(model: "onnx.ModelProto") -> None:
    for node in model.graph.node:
        if node.op_type == "TreeEnsemble":
            renumber_roots(node)
            model.doc_string = _MARK


def renumber_roots(node: "onnx.NodeProto") -> None:
    """Give each such root a copy of its leaf, under a new number."""
    from onnx import numpy_helper

    fields = {attribute.name: attribute for attribute in node.attribute}
    left, right = fields["nodes_truenodeids"].ints, fields["nodes_falsenodeids"].ints
    weights, targets = fields["leaf_weights"].t, fields["leaf_targetids"].ints
    sources = list(range(len(targets)))
    for root in fields["tree_roots"].ints:
        leaf = left if fields["nodes_trueleafs"].ints[root] else right
        while left[root] == right[root]:
            sources.append(sources[leaf[root]])
            leaf[root] = len(sources) - 1
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights)[sources]))
    targets[:] = np.take(list(targets), sources).tolist()


def for_this_runtime(graph: bytes) -> bytes:
    """A graph that Aliquot 0.1.0 exported is renumbered in memory, if this runtime needs that."""
    version = onnxruntime.__version__
    if tuple(map(int, version.split(".")[:2])) >= _MENDED_IN:
        return graph
    if _MARK.encode() in graph or _OPERATOR not in graph:
        return graph
    if not find_spec("onnx"):
        raise InputError(
            f"onnxruntime {version} would take wrong branches in this bundle's trees. "
            "Run `pip install onnx`, with which the scorer avoids that, or install onnxruntime 1.30 or later."
        )
    import onnx

    renumber(model := onnx.load_from_string(graph))
    return model.SerializeToString()
