"""The graph that MLflow's ONNX flavour hands out, to programs that may know nothing of the bundle."""

import numpy as np
import onnx

from aliquot.estimators.graph import Graph
from aliquot_scorer.arrays import INPUT
from aliquot_scorer.bundle import Bundle

_FEW_COLUMNS = 20  # among fewer, most of a true sample's values may lie beyond the range of training
_REFUSAL = "This graph takes prepared values, and these look raw. Score raw samples with aliquot-scorer"


def guarded_graph(bundle: Bundle) -> onnx.ModelProto:
    """The bundle's graph, which fails if most values of a row are outside the prepared values' range."""
    manifest, graph = bundle.manifest, Graph("guard_")
    low, high = (np.array(ends, dtype=np.float64) for ends in (manifest.novelty.low, manifest.novelty.high))
    slack = high - low if len(low) < _FEW_COLUMNS else 0

    def count(flags: str) -> str:
        return graph.op("ReduceSum", graph.cast(flags, np.float64), np.array([1]))

    outside = graph.op("Or", graph.op("Less", INPUT, low - slack), graph.op("Greater", INPUT, high + slack))
    half = graph.op("Mul", count(graph.op("Equal", INPUT, INPUT)), np.array(0.5))  # a gap equals nothing
    raw_rows = graph.op("ReduceSum", graph.cast(graph.op("Greater", count(outside), half), np.int64))
    # ONNX has no assertion. An index out of bounds is an error, whose message names its node.
    zero = graph.op("Gather", np.zeros(1), raw_rows)
    graph.nodes[-1].name = _REFUSAL
    probabilities = graph.inline(onnx.load_from_string(bundle.graph).graph, INPUT)
    model = graph.model(graph.op("Add", probabilities, zero), len(low), len(manifest.target.outputs))
    model.doc_string = f"{INPUT!r} takes prepared values: the `inputs` of manifest.json, not raw samples."
    return model
