"""Write the tracked model, whose pipelines skl2onnx converts, into one ONNX graph."""

from functools import partial, reduce

import numpy as np
import onnx
import skl2onnx
from onnx.utils import Extractor
from skl2onnx.common.data_types import DoubleTensorType

from aliquot.estimators.graph import OPSETS, Graph
from aliquot.export.estimators import write
from aliquot.export.stock import register_converters
from aliquot.models.block_pipeline import BlockPipeline
from aliquot.models.ensemble import UNINFORMED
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
    add = partial(graph.op, "Add")
    if not model.ensemble.weights:
        return graph.op("Div", reduce(add, members), float(len(members)))
    weights = [
        graph.op("Mul", graph.op("Add", _write_informs(graph, pipeline, x), UNINFORMED), weight)
        for pipeline, weight in zip(model.ensemble.pipelines, model.ensemble.weights, strict=True)
    ]
    return graph.op("Div", reduce(add, map(partial(graph.op, "Mul"), members, weights)), reduce(add, weights))


def _write_informs(graph: Graph, pipeline: StudyPipeline, x: str) -> str:
    assert isinstance(pipeline, BlockPipeline)
    return pipeline.blocks.write_has_any(graph, x)


def _write_of_blocks(graph: Graph, pipeline: BlockPipeline, x: str) -> str:
    rows = x
    for _, step in pipeline.transformers:
        rows = write(graph, step, rows)
    if pipeline.covariates:
        rows = graph.op("Concat", rows, pipeline.covariates.to_onnx(graph, x), axis=1)
    last = StudyPipeline.of(pipeline.steps[-1:], pipeline.columns, pipeline.inputs, pipeline.output)
    scores = write_pipeline(graph, last, rows, len(pipeline.columns.names))
    if pipeline.covariates:
        return scores
    return graph.op(
        "Where", graph.op("Greater", _write_informs(graph, pipeline, x), 0.0), scores, pipeline.usual
    )


def write_pipeline(graph: Graph, pipeline: StudyPipeline, x: str, width: int) -> str:
    """Its scores for rows of `width` columns, as skl2onnx converts it."""
    if isinstance(pipeline, BlockPipeline):
        return _write_of_blocks(graph, pipeline, x)
    register_converters()
    converted = skl2onnx.convert_sklearn(
        pipeline, "pipeline", [("x", DoubleTensorType([None, width]))], target_opset=OPSETS
    )
    without_labels = Extractor(converted).extract_model(["x"], [converted.graph.output[-1].name])
    return graph.inline(without_labels.graph, x)
