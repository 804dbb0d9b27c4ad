"""Write fitted estimators, and the whole tracked model, into one ONNX graph."""

from typing import Any

import numpy as np
import onnx

from aliquot.graph import Graph
from aliquot.models.chain import Chain
from aliquot.models.forest.trees import trees_of
from aliquot.models.tracked import TrackedClassifier
from aliquot_scorer.arrays import INPUT


def to_onnx(model: TrackedClassifier) -> onnx.ModelProto:
    """From the prepared inputs that the model uses to calibrated probabilities."""
    graph, x, used = Graph(), INPUT, len(model.positions)
    if used < model.width:
        sources = np.full(model.width, used)
        sources[model.positions] = np.arange(used)
        x = graph.take(graph.op("Pad", x, np.array([0, 0, 0, 1])), sources)
    members = [write_chain(graph, chain, x) for chain in model.ensemble.chains]
    raw = members[0]
    for member in members[1:]:
        raw = graph.op("Add", raw, member)
    raw = graph.op("Div", raw, float(len(members)))
    return graph.model(model.calibration.to_onnx(graph, raw), used, len(model.classes))


def write_chain(graph: Graph, chain: Chain, x: str) -> str:
    for _, step in chain.steps:
        x = write(graph, step, x)
    return write(graph, chain.model, x)


def write(graph: Graph, estimator: Any, x: str) -> str:
    """A transformer's output, or a classifier's probabilities."""
    if hasattr(estimator, "to_onnx"):
        return estimator.to_onnx(graph, x)
    if hasattr(estimator, "get_support"):
        return graph.take(x, estimator.get_support(indices=True))
    if trees := trees_of(estimator):  # skl2onnx would sum them in float32
        return trees.to_onnx(graph, x)
    from aliquot.export.stock import write_stock

    return write_stock(graph, estimator, x)
