"""A cohort of several blocks: composing it from cohorts of single kinds, and taking one back out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from aliquot.cohort.cohort import Cohort, View
from aliquot.study.kinds import Traits, traits_of
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.kinds.base import COVARIATES
from aliquot_scorer.kinds.blocks.block import InputBlock, has_block
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation

BLOCKS = "blocks"  # the kind of such a cohort


@dataclass(frozen=True)
class CohortBlock:
    name: str
    kind: str
    positions: IntArray  # its columns of the view
    present: BoolArray  # the samples that have it

    @property
    def traits(self) -> Traits:
        return traits_of(self.kind)


def blocks_of(cohort: Cohort, view_name: str | None = None) -> list[CohortBlock]:
    """Of the first view by default. Empty for a cohort of a single kind, unless that kind has blocks of its
    own, as tiles with an encoder do. Those share one preparation, so `block_cohort` cannot part them."""
    view = cohort.views[view_name or next(iter(cohort.views))]
    if not isinstance(view.preparation, BlocksPreparation):
        everyone = np.ones(len(view.matrix), dtype=bool)
        own = view.preparation.columns().by_block()
        return [CohortBlock(name, cohort.kind, positions, everyone) for name, positions in own.items()]
    return [
        CohortBlock(block.name, block.kind, np.arange(span.start, span.stop), has_block(view.matrix[:, span]))
        for block, span in view.preparation.spans
    ]


def block_view(view: View, name: str) -> tuple[View, IntArray]:
    """One block of the samples that have it, under its own names for the columns, and their rows."""
    assert isinstance(view.preparation, BlocksPreparation)
    block, span = next(each for each in view.preparation.spans if each[0].name == name)
    rows = np.flatnonzero(present := has_block(view.matrix[:, span]))
    measured = block.own_measured(view.measured, present)
    return View(block.preparation, view.matrix[rows, span], measured, view.take(rows).warnings), rows


def block_cohort(cohort: Cohort, name: str) -> Cohort:
    """The samples that have this block, as a cohort of its kind. Its views go by the whole cohort's names."""
    block = next(each for each in blocks_of(cohort) if each.name == name)
    return replace(
        samples_of(cohort, np.flatnonzero(block.present)),
        kind=block.kind,
        views={view_name: block_view(view, name)[0] for view_name, view in cohort.views.items()},
        details=cohort.block_details.get(name),
    )


def samples_of(cohort: Cohort, rows: IntArray) -> Cohort:
    """Who these samples are, without any view."""
    optional = {field: getattr(cohort, field) for field in ("sites", "identified", "units", "comparators")}
    return replace(
        cohort,
        labels=cohort.labels[rows],
        ids=cohort.ids[rows],
        rows=cohort.rows[rows],
        patients=cohort.patients[rows],
        subgroups={column: values[rows] for column, values in cohort.subgroups.items()},
        views={},
        details=None,
        rare_cells=None,
        block_details={},
        **{field: values[rows] for field, values in optional.items() if values is not None},
    )


def composed(
    blocks: Mapping[str, Cohort], samples: Cohort | None = None, rows: Mapping[str, IntArray] | None = None
) -> Cohort:
    """The blocks side by side, for the samples, labels and patients of `samples`: by default the first's.

    `rows` gives each sample's row in each block, or -1 if it lacks that. By default they are matched by id.
    The first block that has several views gives its names to the whole's. Each further view of another
    block is one more, beside the first views of the rest.
    """
    samples = samples or next(iter(blocks.values()))
    rows = rows or {name: _by_id(samples, block) for name, block in blocks.items()}
    firsts = {name: next(iter(block.views.values())) for name, block in blocks.items()}
    lead = next((name for name, block in blocks.items() if len(block.views) > 1), next(iter(blocks)))
    chosen = {view_name: firsts | {lead: view} for view_name, view in blocks[lead].views.items()}
    for name, block in blocks.items():
        further = list(block.views.items())[1:] if name != lead else []
        chosen |= {f"{name}: {view_name}": firsts | {name: view} for view_name, view in further}
    views = {view_name: side_by_side(own, rows) for view_name, own in chosen.items()}
    return replace(
        samples,
        kind=BLOCKS,
        views=views,
        details=None,
        rare_cells=_rare_cells(blocks, rows),
        # Details follow a block's own samples, so they hold only if each of those comes once, in its order.
        block_details={
            name: block.details
            for name, block in blocks.items()
            if block.details and np.array_equal(rows[name][rows[name] >= 0], np.arange(len(block.ids)))
        },
    )


def side_by_side(
    views: Mapping[str, View], rows: Mapping[str, IntArray], frozen: BlocksPreparation | None = None
) -> View:
    """With `frozen`, the views were prepared by its blocks, and one that no sample has may be left out."""
    preparation, count = frozen or _preparation(views), len(next(iter(rows.values())))
    matrix = np.full((count, len(preparation.columns().names)), np.nan)
    measured = np.full((count, max(block.measured[1] for block in preparation.blocks)), np.nan)
    warnings: dict[int, str] = {}
    for block, span in preparation.spans:
        start, stop = block.measured
        if view := views.get(block.name):
            own = view.take(rows[block.name][at := np.flatnonzero(rows[block.name] >= 0)])
            matrix[at, span] = own.matrix
            if own.measured is not None:
                measured[at, start + 1 : stop] = own.measured
            warnings |= {int(at[row]): block.prefix + why for row, why in own.warnings.items()}
        measured[:, start] = has_block(matrix[:, span])
    return View(preparation, matrix, measured, warnings)


def _preparation(views: Mapping[str, View]) -> BlocksPreparation:
    """Beside covariates alone, a block's columns keep their names unless one is a covariate's too."""
    names = Counter(name for view in views.values() for name in view.preparation.columns().names)
    are_prefixed = len(views.keys() - {COVARIATES}) > 1 or max(names.values()) > 1
    blocks, start = [], 0
    for name, view in views.items():
        stop = start + 1 + _width(view.measured)
        prefix = f"{name}: " if are_prefixed and name != COVARIATES else ""
        blocks.append(InputBlock(name, view.preparation, prefix, (start, stop)))
        start = stop
    return BlocksPreparation(
        tuple(blocks), next((block.id_column for block in blocks if block.id_column), None)
    )


def _width(measured: FloatArray | None) -> int:
    return 0 if measured is None else measured.shape[1]


def _by_id(samples: Cohort, block: Cohort) -> IntArray:
    place = {name: row for row, name in enumerate(block.ids.tolist())}
    return np.array([place.get(name, -1) for name in samples.ids.tolist()], dtype=np.int64)


def _rare_cells(blocks: Mapping[str, Cohort], rows: Mapping[str, IntArray]) -> IntArray | None:
    cells, start = [], 0
    for name, block in blocks.items():
        for row, column in [] if block.rare_cells is None else block.rare_cells.tolist():
            cells += [(at, start + column) for at in np.flatnonzero(rows[name] == row).tolist()]
        start += next(iter(block.views.values())).matrix.shape[1]
    return np.array(cells, dtype=np.int64) if cells else None
