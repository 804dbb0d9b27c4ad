"""Find out before a search which of the user's own estimators could never be shipped."""

from collections.abc import Sequence

import numpy as np

from aliquot.estimators.graph import Graph
from aliquot.estimators.parity import PARITY
from aliquot.export.convert import write_pipeline
from aliquot.export.parity import largest_errors, probes
from aliquot.search.candidates import Candidate
from aliquot.search.engine import Engine
from aliquot_scorer.arrays import INPUT
from aliquot_scorer.errors import InputError

_ROWS_PER_STRATUM = 100


def unexportable(engine: Engine, candidates: Sequence[Candidate]) -> dict[str, str]:
    """Name: why, from a fit on a few rows."""
    cohort = engine.cohort
    shuffled = np.random.default_rng(0).permutation(len(cohort.labels))
    strata = cohort.target.strata(cohort.labels)[shuffled]
    by_stratum = [shuffled[strata == stratum] for stratum in np.unique(strata)]
    rows = np.sort(np.concatenate([each[:_ROWS_PER_STRATUM] for each in by_stratum]))
    causes = {}
    for candidate in candidates:
        view = cohort.views[candidate.view]
        try:
            (ensemble,) = engine.fit(candidate, [rows])
        except InputError:
            continue  # the search reports a candidate that cannot be fitted
        tried = probes(ensemble, view.matrix[rows], view.preparation.columns(), allows_gaps=False)
        try:
            graph = Graph()
            output = write_pipeline(graph, ensemble.pipelines[0], INPUT, view.matrix.shape[1])
            model = graph.model(output, view.matrix.shape[1], cohort.target.output.width).SerializeToString()
            error = max(largest_errors(model, ensemble.scores, tried).values())
        except Exception as failure:  # the errors of skl2onnx and onnxruntime share no other base
            cause = str(failure).strip().splitlines()[0] if str(failure).strip() else repr(failure)
            causes[candidate.name] = f"It cannot be exported to ONNX: {cause}"
        else:
            if error > PARITY:
                causes[candidate.name] = f"It cannot be exported to ONNX: its scores move by {error:.1e}."
    return causes
