"""Whether an ONNX graph gives the same scores as the model, on the rows most likely to differ."""

from collections.abc import Callable

import numpy as np
import onnxruntime

from aliquot.cohort.cohort import View
from aliquot.estimators.parity import PARITY
from aliquot.models.ensemble import Ensemble
from aliquot.models.forest.trees import trees_of
from aliquot.models.pipeline import StudyPipeline
from aliquot.models.tracked import TrackedModel
from aliquot_scorer.arrays import INPUT, FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns

_MOST_ROWS = 2000
_BLOCK_CELLS = 500_000
_PROBES = 100
_BISECTIONS = 36  # ends well within one float32 step of a threshold


def checked_error(graph: bytes, model: TrackedModel, view: View, allows_gaps: bool) -> float:
    """The graph's largest error in a score. One above `PARITY` stops the export."""
    if allows_gaps:
        try:
            model.predict_prepared(np.full((1, len(model.positions)), np.nan))
        except ValueError:
            raise InputError(
                "The winner cannot score a sample with a gap, as a served model must. "
                "Begin its steps with `impute` under `candidates` in params.yaml."
            ) from None
    tried = probes(model.ensemble, view.matrix, view.preparation.columns(), allows_gaps)
    used = {kind: rows[:, model.positions] for kind, rows in tried.items()}
    kind, error = max(largest_errors(graph, model.predict_prepared, used).items(), key=lambda item: item[1])
    if error > PARITY:
        raise InputError(
            f"The winner was not exported: on {kind}, its ONNX graph's scores are off by {error:.1e}, "
            f"where {PARITY:g} is allowed. Remove it from `candidates` in params.yaml."
        )
    return error


def probes(
    ensemble: Ensemble, matrix: FloatArray, columns: Columns, allows_gaps: bool
) -> dict[str, FloatArray]:
    """Rows of the view, by kind. Continuous rows alone would hide a comparison in the wrong precision."""
    rng = np.random.default_rng(0)
    training = matrix[rng.permutation(len(matrix))[:_MOST_ROWS]]
    few = training[:_PROBES]
    steps = 10.0 ** (np.floor(np.log10(np.where(np.abs(few) > 1e-30, np.abs(few), 1))) - 1)
    rounded = np.where(columns.categorical, few, np.round(few / steps) * steps)
    rows = {"training rows": training, "rounded rows": np.vstack([rounded, few.round(1)])}
    if allows_gaps:
        rows["rows with gaps"] = np.where(rng.random(few.shape) < rng.random((len(few), 1)), np.nan, few)
    for block, positions in columns.by_block().items():
        rows[f"rows without {block}"] = np.where(np.isin(np.arange(few.shape[1]), positions), np.nan, few)
    on_thresholds = [_on_thresholds(pipeline, training, columns, rng) for pipeline in ensemble.pipelines]
    rows["rows on split thresholds"] = np.vstack(on_thresholds)
    return {kind: each for kind, each in rows.items() if len(each)}


def run_graph(graph: bytes, rows: FloatArray) -> FloatArray:
    return _session(graph).run(None, {INPUT: rows})[0]


def _session(graph: bytes) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])


def largest_errors(
    graph: bytes, predict: Callable[[FloatArray], FloatArray], rows: dict[str, FloatArray]
) -> dict[str, float]:
    session = _session(graph)
    errors = {}
    for kind, matrix in rows.items():
        # In blocks, as onnxruntime holds a copy of its input for each of many operators.
        blocks = np.array_split(np.ascontiguousarray(matrix), 1 + matrix.size // _BLOCK_CELLS)
        actual = np.vstack([session.run(None, {INPUT: block})[0] for block in blocks])
        difference = np.abs(actual - predict(matrix))
        errors[kind] = float(np.nan_to_num(difference, nan=1.0).max())
    return errors


def _on_thresholds(
    pipeline: StudyPipeline, rows: FloatArray, columns: Columns, rng: np.random.Generator
) -> FloatArray:
    """Rows that reach a split's threshold after the steps, found between two rows on either side of it."""
    trees = trees_of(pipeline.model)
    if trees is None or not len(splits := np.flatnonzero(trees.feature >= 0)):
        return rows[:0]
    # Roots first, as every row passes them.
    chosen = np.concatenate([np.intersect1d(trees.starts, splits)[: _PROBES // 2], rng.permutation(splits)])
    features, thresholds = trees.feature[chosen[:_PROBES]], trees.threshold[chosen[:_PROBES]]
    values, noise = pipeline.model_input(rows)[:, features], rng.random((len(rows), len(features)))
    below = rows[(noise * (values <= thresholds)).argmax(axis=0)]
    above = rows[(noise * (values > thresholds)).argmax(axis=0)]
    above = np.where(columns.categorical | np.isnan(above), below, above)
    for _ in range(_BISECTIONS):
        middle = (below + above) / 2
        is_below = pipeline.model_input(middle)[np.arange(len(middle)), features] <= thresholds
        below[is_below], above[~is_below] = middle[is_below], middle[~is_below]
    return below
