"""Takes out of a cohort what so few patients share that a model would tell on them.

It happens before any fitting and without the labels, so validation sees the data as the scorer will.
"""

from dataclasses import replace

import numpy as np

from aliquot.cohort.blocks import BLOCKS
from aliquot.cohort.cohort import Cohort, Finding, View
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import level_key
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.summaries import FEWEST_PATIENTS, patients_with

_FEW = f"fewer than {FEWEST_PATIENTS} patients"


def without_rarities(cohort: Cohort, name: str) -> Cohort:
    """Rare levels become gaps, and columns that too few patients have a value in are left out."""
    is_tiny = cohort.groups.max() + 1 < FEWEST_PATIENTS
    if is_tiny and cohort.kind != BLOCKS:  # each block has been through here
        message = (
            f"The cohort has {_FEW}: the model's parameters describe them closely, and it keeps no ranges "
            "to tell an unfamiliar sample by. Do not share it."
        )
        cohort = replace(cohort, findings=(*cohort.findings, Finding(message, urgent=True)))
    key, view = next(iter(cohort.views.items()))
    if not cohort.traits.has_named_inputs:
        return cohort
    columns = view.preparation.columns()
    common, findings = _common_levels(view, cohort.groups)
    patients = patients_with(~np.isnan(common.matrix), cohort.groups)
    is_kept = patients >= (1 if is_tiny else FEWEST_PATIENTS)
    titles = [columns.title(columns.names[column]) for column in np.flatnonzero(~is_kept)]
    if not is_kept.any():
        raise InputError(
            f"{name} has no column to learn from: {_FEW} have a value, or share a level, in "
            f"{listing(titles)}. Add patients, or group the levels."
        )
    if titles:
        reason = f"{_FEW} have a value there, or share a level"
        findings += [
            Finding(f"Columns that are no features, because {reason}: {len(titles)}."),
            Finding(f"Too rare to be features: {listing(titles)}.", on_screen_only=True),
        ]
    preparation = common.preparation.narrowed(np.flatnonzero(is_kept)) if titles else common.preparation
    assert preparation is not None
    matrix = common.matrix[:, is_kept] if titles else common.matrix
    rare_cells = np.argwhere((np.isnan(common.matrix) & ~np.isnan(view.matrix))[:, is_kept])
    return replace(
        cohort,
        views={key: View(preparation.without_ranges() if is_tiny else preparation, matrix)},
        findings=(*cohort.findings, *findings),
        rare_cells=rare_cells if len(rare_cells) else None,
    )


def holds_rare_level(cohort: Cohort, inputs: tuple[str, ...]) -> BoolArray:
    """The samples that a scorer which asks for these inputs would doubt, for a level it does not know."""
    is_doubted = np.zeros(len(cohort.labels), dtype=bool)
    if cohort.rare_cells is not None:
        view, (rows, columns) = next(iter(cohort.views.values())), cohort.rare_cells.T
        is_doubted[rows[np.isin(view.preparation.columns().names, inputs)[columns]]] = True
    return is_doubted


def _common_levels(view: View, groups: IntArray) -> tuple[View, list[Finding]]:
    names, matrix = view.preparation.columns().names, view.matrix
    changed: dict[str, Input] = {}
    findings = []
    for name, levels in view.preparation.levels().items():
        column = names.index(name)
        holds = matrix[:, [column]] == np.arange(len(levels))
        is_common = patients_with(holds, groups) >= FEWEST_PATIENTS
        if is_common.all():
            continue
        matrix = matrix if changed else matrix.copy()
        matrix[:, column] = _codes(holds[:, is_common])
        kept = tuple(level for level, common in zip(levels, is_common, strict=True) if common)
        rare = [level for level in levels if level not in kept]
        # Without its rare neighbour `Aa`, the scorer would take that for a spelling of `AA`.
        changed[name] = Input(name, kept, not set(map(level_key, kept)).isdisjoint(map(level_key, rare)))
        findings.append(
            Finding(
                f"In {name!r}, {_FEW} have {listing(rare, 50)}. The model treats such a level as one that "
                "it never saw. To use it, group it with others.",
                on_screen_only=True,
            )
        )
    if changed:
        message = f"Levels of {listing(changed)} that {_FEW} share count as gaps; `aliquot check` names them."
        findings.insert(0, Finding(message))
    return View(view.preparation.with_inputs(changed) if changed else view.preparation, matrix), findings


def _codes(holds: BoolArray) -> FloatArray:
    return np.where(holds.any(axis=1), holds @ np.arange(holds.shape[1]), np.nan)
