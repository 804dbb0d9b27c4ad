"""From measured spectra to one prepared matrix per view, with the account of their quality."""

from collections.abc import Mapping
from itertools import chain, starmap

import numpy as np

from aliquot.cohort.cohort import Finding, View
from aliquot.cohort.source import PreparedSamples, Source
from aliquot.kinds.spectra.axes import distinct_axes, settle_grid
from aliquot.kinds.spectra.details import SpectraDetails
from aliquot.kinds.spectra.findings import confounded_axis, fault_findings, sum_findings
from aliquot.kinds.spectra.measured import Measured, measure
from aliquot.kinds.spectra.patients import patients_of
from aliquot.runtime.parallel import as_finished
from aliquot.study.settings import Compute
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.preparation import BLOCK_ROWS
from aliquot_scorer.kinds.spectra.quality import DESCRIPTIONS, Fault, fault_reasons
from aliquot_scorer.kinds.spectra.steps import Steps

FEW_SPECTRA = 1000  # are prepared sooner than workers start
EXAMPLES = 3  # of each fault, for the report


def read(source: Source) -> PreparedSamples:
    options = source.study.settings.prepare.spectra
    measured = measure(source)
    positions = np.array(measured.positions)
    patients, patient_findings = patients_of(source, positions)
    axes = distinct_axes(measured.parts)
    findings = measured.findings + patient_findings
    if isinstance(source.frozen, SpectraPreparation):
        grid, despike, preparations = source.frozen.grid, source.frozen.despike, {"frozen": source.frozen}
    else:
        grid, grid_findings = settle_grid(axes, options, source.name)
        findings += grid_findings
        despike, id_column = options.despike, source.study.settings.data.id
        preparations = {
            name: SpectraPreparation(grid, Steps(**view.model_dump()), despike, id_column, options.column)
            for name, view in options.views.items()
        }

    resampled, faults = _resample(measured, grid, despike)
    fatal = faults & sum({Fault.EMPTY, Fault.FLAT, *(Fault[name.upper()] for name in options.drop)})
    exclusions = [
        source.exclusion(positions[row], DESCRIPTIONS[next(iter(Fault(int(fatal[row]))))], measured.ids[row])
        for row in np.flatnonzero(fatal)
    ]
    kept = np.flatnonzero(fatal == 0)
    if not len(kept):
        return PreparedSamples({}, kept, exclusions=exclusions)
    resampled, labels = resampled[kept], source.strata[positions]

    compute = source.compute if len(resampled) > FEW_SPECTRA else None
    views, view_findings = _views(preparations, resampled, compute)
    warnings = fault_reasons(faults[kept], despike)
    views = {name: View(view.preparation, view.matrix, resampled, warnings) for name, view in views.items()}
    findings += view_findings
    axis_of = np.zeros(len(positions), dtype=np.int64)
    for number, axis in enumerate(axes):
        axis_of[axis.rows] = number
    findings += confounded_axis(axis_of[kept], labels[kept], patients[kept])
    findings += fault_findings(faults[kept], labels[kept], source.stratum_names, despike)
    return PreparedSamples(
        views,
        positions[kept],
        ids=[measured.ids[row] for row in kept],
        patients=patients[kept].tolist(),
        exclusions=exclusions,
        findings=findings,
        details=_details(
            measured, grid, faults, labels, class_moments(resampled, labels[kept], len(source.stratum_names))
        ),
    )


def spectra_in_rows(source: Source) -> list[int | None]:
    """For rows that are left out, whose files need not be sound."""
    rows = len(source.sheet)
    if source.sheet.name != source.name or source.sheet.find("file") is None:
        return [1] * rows
    try:
        return np.bincount(measure(source).positions, minlength=rows).tolist()
    except InputError:
        return [None] * rows


def _resample(measured: Measured, grid: Grid, despike: bool) -> tuple[FloatArray, IntArray]:
    blocks = [grid.resample(block, despike) for part in measured.parts for block in part.blocks(BLOCK_ROWS)]
    return np.concatenate([matrix for matrix, _ in blocks]), np.concatenate([faults for _, faults in blocks])


def _views(
    preparations: Mapping[str, SpectraPreparation], resampled: FloatArray, compute: Compute | None
) -> tuple[dict[str, View], list[Finding]]:
    matrices = np.empty((len(preparations), *resampled.shape))
    lacks_sum = np.empty(matrices.shape[:2], dtype=bool)
    blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(resampled), BLOCK_ROWS)]
    jobs = [(list(preparations.values()), resampled[rows]) for rows in blocks]
    finished = (
        as_finished(_prepare, jobs, compute, "Preparing") if compute else enumerate(starmap(_prepare, jobs))
    )
    for job, prepared in finished:
        matrices[:, blocks[job]], lacks_sum[:, blocks[job]] = zip(*prepared, strict=True)
    views = dict(zip(preparations, map(View, preparations.values(), matrices), strict=True))
    return views, list(chain.from_iterable(map(sum_findings, preparations, lacks_sum)))


def _prepare(preparations: list[SpectraPreparation], block: FloatArray) -> list[tuple[FloatArray, BoolArray]]:
    shaped = ((each.steps, each.shape(block)) for each in preparations)
    return [(steps.scale(spectra), steps.lacks_sum(spectra)) for steps, spectra in shaped]


def class_moments(matrix: FloatArray, labels: IntArray, classes: int) -> FloatArray:
    """Classes x (mean, standard deviation) x points; NaN for a class without spectra."""
    moments = np.full((classes, 2, matrix.shape[1]), np.nan)
    for label in np.unique(labels):
        rows = matrix[labels == label]
        moments[label] = rows.mean(axis=0), rows.std(axis=0)
    return moments


def _details(
    measured: Measured, grid: Grid, faults: IntArray, labels: IntArray, moments: FloatArray
) -> SpectraDetails:
    shown = [(row, fault) for fault in Fault for row in np.flatnonzero(faults & fault)[:EXAMPLES].tolist()]
    starts = np.cumsum([0, *map(len, measured.parts)])
    examples = np.empty((len(shown), len(grid.axis)))
    for example, (row, _) in zip(examples, shown, strict=True):
        part = np.searchsorted(starts, row, side="right") - 1
        within = row - starts[part]
        example[:] = grid.resample(measured.parts[part].take(range(within, within + 1)), despike=False)[0]
    return SpectraDetails(
        as_measured=moments,
        fault_counts=np.array(
            [np.bincount(labels[faults & fault > 0], minlength=len(moments)) for fault in Fault]
        ),
        examples=examples,
        example_faults=np.array([fault for _, fault in shown], dtype=np.int64),
        example_ids=np.array([measured.ids[row] for row, _ in shown], dtype=np.str_),
    )
