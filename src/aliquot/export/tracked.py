"""The converters with which an unchanged skl2onnx converts the tracked model, or a slice of it."""

from functools import cache
from typing import Any

import numpy as np
import skl2onnx
from onnx import TensorProto
from skl2onnx.common.data_types import StringTensorType, guess_numpy_type

from aliquot.estimators.graph import Graph
from aliquot.export.convert import write_calibrated
from aliquot.export.stock import copy_graph, register_converters
from aliquot.models.tracked import TrackedClassifier, TrackedModel
from aliquot.models.tracked_steps import CalibratedEnsemble, CalibratedEnsembleClassifier, Prepare
from aliquot.targets import target_of


@cache
def register_tracked_model() -> None:
    """Also registers its pipelines and their steps. Trees need `target_opset={"": 21, "ai.onnx.ml": 5}`."""
    register_converters()
    for kind in (TrackedModel, TrackedClassifier, CalibratedEnsemble, CalibratedEnsembleClassifier):
        skl2onnx.update_registered_converter(
            kind, "AliquotModel", _shapes, _convert, parser=_parse, options={"zipmap": [False]}
        )
    skl2onnx.update_registered_parser(Prepare, _parse_preparation)


def _parse_preparation(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> list[Any]:
    """A table's numbers need none, and its categories are given as codes."""
    if model.preparation.changes_scale():
        raise ValueError(
            "No graph prepares these samples. Convert `model[1:]`, which takes `model[0]`'s rows."
        )
    return inputs


def _parse(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> list[Any]:
    if isinstance(model, TrackedModel):
        inputs, model = _parse_preparation(scope, model["prepare"], inputs), model["model"]
    operator = scope.declare_local_operator("AliquotModel", model)
    operator.inputs = inputs
    numbers = type(inputs[0].type)([None, len(model.rule.outputs)])
    outputs = {"label": StringTensorType([None]), "probabilities": numbers}
    for name, tensor_type in (outputs if target_of(model.rule).has_classes else {"scores": numbers}).items():
        operator.outputs.append(scope.declare_local_variable(name, tensor_type))
    return list(operator.outputs)


def _shapes(operator: Any) -> None:
    """`_parse` has set them."""


def _convert(scope: Any, operator: Any, container: Any) -> None:
    model, given = operator.raw_operator, operator.inputs[0]
    graph = Graph(prefix=scope.get_unique_operator_name("aliquot"))
    scores = write_calibrated(graph, model, graph.cast(given.full_name, np.float64))
    results = [graph.cast(scores, guess_numpy_type(given.type))]
    if target_of(model.rule).has_classes:
        classes = [name.encode() for name in model.rule.classes]
        container.add_initializer(
            names := f"{graph.prefix}classes", TensorProto.STRING, [len(classes)], classes
        )
        results.insert(0, graph.op("Gather", names, _call(graph, scores, model.rule.threshold)))
    copy_graph(graph, results, operator, container)


def _call(graph: Graph, probabilities: str, threshold: float | None) -> str:
    if threshold is None:
        return graph.op("ArgMax", probabilities, axis=1, keepdims=0)
    return graph.cast(graph.op("GreaterOrEqual", graph.take(probabilities, 1), np.array(threshold)), np.int64)
