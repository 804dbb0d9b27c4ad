"""Write one fitted estimator into a graph, in the precision in which it predicts."""

import logging
from typing import Any

import numpy as np
import onnx
import onnxruntime
import skl2onnx
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from sklearn.base import is_classifier

from aliquot.estimators.graph import BEFORE_TREE_ENSEMBLE, OPSETS, Graph
from aliquot.models.forest.trees import trees_of
from aliquot.models.protocols import Exportable, Selector

# How skl2onnx refuses float64, and how onnxruntime refuses an operator that it has for float32 only.
_NO_FLOAT64 = (RuntimeError, runtime.Fail, runtime.InvalidGraph, runtime.NotImplemented)


def write(graph: Graph, estimator: Any, x: str) -> str:
    """A transformer's output, or a classifier's probabilities."""
    if isinstance(estimator, Exportable):
        return estimator.to_onnx(graph, x)
    if isinstance(estimator, Selector):
        return graph.take(x, estimator.get_support(indices=True))
    if trees := trees_of(estimator):  # skl2onnx's own converter would sum them in float32
        return trees.to_onnx(graph, x)
    converted = _converted(estimator, FloatTensorType)
    has_trees = any(node.op_type.startswith("TreeEnsemble") for node in converted.graph.node)
    if not has_trees and (exact := _in_float64(estimator)):  # trees compare in float32
        return graph.cast(graph.inline(exact.graph, x), np.float64)
    return graph.cast(graph.inline(converted.graph, graph.cast(x, np.float32)), np.float64)


def _in_float64(estimator: Any) -> onnx.ModelProto | None:
    try:
        converted = _converted(estimator, DoubleTensorType)
        onnxruntime.InferenceSession(converted.SerializeToString())
    except _NO_FLOAT64 as refusal:
        logging.getLogger(__name__).info("%s is exported in float32: %s", type(estimator).__name__, refusal)
        return None
    return converted


def _converted(estimator: Any, tensor_type: type) -> onnx.ModelProto:
    return skl2onnx.convert_sklearn(
        estimator,
        name="estimator",
        initial_types=[("x", tensor_type([None, estimator.n_features_in_]))],
        target_opset=OPSETS | {"ai.onnx.ml": BEFORE_TREE_ENSEMBLE},
        options={id(estimator): {"zipmap": False}} if is_classifier(estimator) else None,
    )
