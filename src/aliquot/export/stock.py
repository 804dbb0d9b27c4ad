"""The converters with which an unchanged skl2onnx converts Aliquot's estimators and pipelines."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np
import onnx
import skl2onnx
from onnx.numpy_helper import from_array, to_array
from skl2onnx.common.data_types import Int64TensorType, guess_numpy_type
from sklearn.base import ClassifierMixin, is_classifier

from aliquot.estimators.graph import OPSETS, Graph
from aliquot.export.estimators import write
from aliquot.models.catalogue import MODELS, STEPS
from aliquot.models.pipeline import StudyPipeline
from aliquot.models.protocols import Sampler

_CLASSIFIER_OPTIONS = {"zipmap": [True, False], "nocl": [True, False], "raw_scores": [False]}
_STEP = "AliquotStep"


@cache
def register_converters() -> None:
    """Let `skl2onnx.to_onnx` convert a study's pipelines, and Aliquot's estimators in or out of others.

    Trees need `target_opset={"": 21, "ai.onnx.ml": 5}`.
    """
    skl2onnx.update_registered_converter(
        StudyPipeline, _STEP, _shapes, _convert, parser=_parse_pipeline, options={"zipmap": [False]}
    )
    for entry in (*STEPS.values(), *MODELS.values()):
        if entry.path.startswith("aliquot.") and not issubclass(factory := resolve_name(entry.path), Sampler):
            options = _CLASSIFIER_OPTIONS if issubclass(factory, ClassifierMixin) else None
            skl2onnx.update_registered_converter(
                factory, f"Aliquot{factory.__name__}", _shapes, _convert, options=options
            )


def _parse_pipeline(
    scope: Any, pipeline: StudyPipeline, inputs: list[Any], custom_parsers: Any = None
) -> Any:
    """An operator for each step but the samplers, which act on training rows only."""
    numbers = type(inputs[0].type)
    for step in (step for _, step in pipeline.steps if not isinstance(step, Sampler)):
        operator = scope.declare_local_operator(_STEP, step)
        operator.inputs = inputs
        outputs = (
            {"label": Int64TensorType, "probabilities": numbers} if is_classifier(step) else {"rows": numbers}
        )
        for name, tensor_type in outputs.items():
            operator.outputs.append(scope.declare_local_variable(name, tensor_type()))
        inputs = list(operator.outputs)
    return inputs


def _shapes(operator: Any) -> None:
    estimator, numbers = operator.raw_operator, type(operator.inputs[0].type)
    if is_classifier(estimator):
        operator.outputs[0].type.shape = [None]
        operator.outputs[1].type = numbers([None, len(estimator.classes_)])
    else:
        is_named = hasattr(estimator, "get_feature_names_out")
        operator.outputs[0].type = numbers(
            [None, len(estimator.get_feature_names_out()) if is_named else None]
        )


def _convert(scope: Any, operator: Any, container: Any) -> None:
    estimator, given = operator.raw_operator, operator.inputs[0]
    graph = Graph(prefix=scope.get_unique_operator_name("aliquot"))
    result = write(graph, estimator, graph.cast(given.full_name, np.float64))
    results = [graph.cast(result, guess_numpy_type(given.type))]
    if is_classifier(estimator):
        likeliest = graph.op("ArgMax", result, axis=1, keepdims=0)
        results.insert(0, graph.op("Gather", estimator.classes_, likeliest))
    copy_graph(graph, results, operator, container)


def copy_graph(graph: Graph, results: list[str], operator: Any, container: Any) -> None:
    """Into skl2onnx's container, with the `results` as the operator's outputs."""
    versions = graph.opsets()
    for constant in graph.constants:
        raw = from_array(to_array(constant))  # skl2onnx copies a tensor's raw data only
        container.add_initializer(constant.name, constant.data_type, list(constant.dims), raw)
    for node in graph.nodes:
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        container.add_node(
            node.op_type, list(node.input), list(node.output), node.domain, versions[node.domain], node.name,
            **attributes,
        )  # fmt: skip
    for name, output in zip(results, operator.outputs, strict=True):
        container.add_node("Identity", name, output.full_name, name=f"{name}_out")
    # skl2onnx refuses to record this opset for a node, yet imports it when it is the target.
    container.node_domain_version_pair_sets.discard(("ai.onnx.ml", OPSETS["ai.onnx.ml"]))
