"""Write the tracked model, whose pipelines skl2onnx converts, into one ONNX graph."""

import numpy as np
import onnx
import skl2onnx
from onnx.utils import Extractor
from skl2onnx.common.data_types import DoubleTensorType

from aliquot.estimators.graph import OPSETS, Graph
from aliquot.export.stock import register_converters
from aliquot.models.pipeline import StudyPipeline
from aliquot.models.tracked import TrackedModel
from aliquot.models.tracked_steps import CalibratedEnsemble
from aliquot_scorer.arrays import INPUT


def to_onnx(model: TrackedModel) -> onnx.ModelProto:
    """From the prepared inputs that the model uses to calibrated scores."""
    graph = Graph()
    raw = _write_raw(graph, model["model"], INPUT)
    scores = model.calibration.to_onnx(graph, raw)
    return graph.model(scores, len(model.positions), len(model.rule.outputs), raw if model.unit else None)


def write_calibrated(graph: Graph, model: CalibratedEnsemble, x: str) -> str:
    return model.calibration.to_onnx(graph, _write_raw(graph, model, x))


def _write_raw(graph: Graph, model: CalibratedEnsemble, x: str) -> str:
    used = len(model.positions)
    if used < model.width:
        sources = np.full(model.width, used)
        sources[model.positions] = np.arange(used)
        x = graph.take(graph.op("Pad", x, np.array([0, 0, 0, 1])), sources)
    members = [write_pipeline(graph, pipeline, x, model.width) for pipeline in model.ensemble.pipelines]
    raw = members[0]
    for member in members[1:]:
        raw = graph.op("Add", raw, member)
    return graph.op("Div", raw, float(len(members)))


def write_pipeline(graph: Graph, pipeline: StudyPipeline, x: str, width: int) -> str:
    """Its scores for rows of `width` columns, as skl2onnx converts it."""
    register_converters()
    converted = skl2onnx.convert_sklearn(
        pipeline, "pipeline", [("x", DoubleTensorType([None, width]))], target_opset=OPSETS
    )
    without_labels = Extractor(converted).extract_model(["x"], [converted.graph.output[-1].name])
    return graph.inline(without_labels.graph, x)
