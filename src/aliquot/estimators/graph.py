"""A small builder for ONNX graphs, which estimators write themselves into."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, compose, helper, numpy_helper

from aliquot_scorer.arrays import INPUT, OUTPUT, RAW
from aliquot_scorer.tree_roots import renumber, renumber_roots

# Pinned: onnx's own defaults are newer than onnxruntime loads.
OPSETS = {"": 21, "ai.onnx.ml": 5}
IR_VERSION = 10
BEFORE_TREE_ENSEMBLE = 3  # ai.onnx.ml 5 withdrew the tree operators that skl2onnx writes


class Graph:
    """Values are named by strings. Names are counted, so the same model gives the same bytes."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix  # keeps names apart from those of a graph that this one joins
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, op_type: str, *inputs: str | ArrayLike, domain: str = "", **attributes: Any) -> str:
        """Add a node and name its output. Inputs that are not names become constants of their dtype."""
        return self.multi_op(op_type, 1, *inputs, domain=domain, **attributes)[0]

    def multi_op(
        self, op_type: str, outputs: int, *inputs: str | ArrayLike, domain: str = "", **attributes: Any
    ) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        attributes = {
            key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            for key, value in attributes.items()
        }
        node = f"{self.prefix}{op_type}_{len(self.nodes)}"
        results = [f"{node}_{position}" for position in range(outputs)]
        self.nodes.append(helper.make_node(op_type, names, results, node, domain=domain, **attributes))
        if op_type == "TreeEnsemble":  # now, as a user's own conversion by skl2onnx never calls `model`
            renumber_roots(self.nodes[-1])
        return results

    def cast(self, value: str, dtype: type) -> str:
        return self.op("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def take(self, value: str, positions: ArrayLike) -> str:
        return self.op("Gather", value, np.asarray(positions, dtype=np.int64), axis=1)

    def affine(self, value: str, weights: ArrayLike, offsets: ArrayLike) -> str:
        """`value @ weights + offsets`."""
        product = self.op("MatMul", value, np.asarray(weights, dtype=np.float64))
        return self.op("Add", product, np.asarray(offsets, dtype=np.float64))

    def probabilities(self, logits: str, width: int) -> str:
        """Softmax of `width` logits. A single one is the log-odds of the second of two classes."""
        if width == 1:
            logits = self.op("Mul", logits, np.array([-0.5, 0.5]))
        return self.op("Softmax", logits, axis=1)

    def inline(self, other: onnx.GraphProto, x: str) -> str:
        """Add another graph of one input, and name its last output."""
        other = compose.add_prefix_graph(other, f"{self.prefix}part_{len(self.nodes)}_")
        self.nodes += [helper.make_node("Identity", [x], [other.input[0].name]), *other.node]
        self.constants += other.initializer
        return other.output[-1].name

    def model(self, output: str, inputs: int, outputs: int, raw: str | None = None) -> onnx.ModelProto:
        """The finished model, from float64 rows of `inputs` columns to `output`, and perhaps to `raw`."""
        given = {OUTPUT: output} | ({RAW: raw} if raw else {})
        graph = helper.make_graph(
            [
                *self.nodes,
                *(helper.make_node("Identity", [value], [name], name) for name, value in given.items()),
            ],
            "aliquot",
            [helper.make_tensor_value_info(INPUT, TensorProto.DOUBLE, ["samples", inputs])],
            [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["samples", outputs]) for name in given],
            self.constants,
        )
        opsets = [helper.make_opsetid(domain, version) for domain, version in self.opsets().items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="aliquot")
        renumber(model)
        return model

    def opsets(self) -> dict[str, int]:
        has_trees = any(node.op_type == "TreeEnsemble" for node in self.nodes)
        return OPSETS if has_trees else OPSETS | {"ai.onnx.ml": BEFORE_TREE_ENSEMBLE}

    def _constant(self, value: ArrayLike) -> str:
        name = f"{self.prefix}constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
