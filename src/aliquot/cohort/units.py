"""A cohort's units, under `decision.unit`: which they are, and what a model answers for each."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.familiarity import reasons_of
from aliquot_scorer.arrays import FloatArray, IntArray, StrArray
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.io.spelling import unify
from aliquot_scorer.io.table import Table
from aliquot_scorer.targets.base import DecisionRule
from aliquot_scorer.units import PATIENT, SAMPLE, UnitRule, pooled

if TYPE_CHECKING:
    from aliquot_scorer.scorer import Scorer

MIXED = "mixed"  # the subgroup or site of a unit whose samples differ in it


class Answered(NamedTuple):
    """A model's answers, for whatever it answers for."""

    cohort: Cohort  # with a row for each answer
    scores: FloatArray  # calibrated
    rule: DecisionRule
    unfamiliar: list[int]  # rows


def with_units(cohort: Cohort, unit: str, sheet: Table, positions: IntArray) -> Cohort:
    """`positions` are the samples' rows of the sheet."""
    if unit == SAMPLE:
        return cohort
    cohort = replace(cohort, units=cohort.patients if unit == PATIENT else _column(sheet, unit)[positions])
    if shared := _with_several(cohort, cohort.groups):
        raise InputError(
            f"{sheet.name}: each {unit} must be of one patient, but {listing(shared)} are of several. "
            f"Give each {unit} a name of its own, and name the patients' column in `data.patient`."
        )
    if mixed := _with_several(cohort, cohort.labels):
        raise InputError(
            f"{sheet.name}: a {unit} gets one answer, but the samples of {listing(mixed)} differ in their "
            "label. Set `decision.unit` to a column such as the specimen's, or to sample."
        )
    return cohort


def _column(sheet: Table, unit: str) -> StrArray:
    if (position := sheet.find(unit)) is None:
        raise InputError(
            f"{sheet.name} has no column {unit!r}, which `decision.unit` names. "
            f"{suggestion(unit, [SAMPLE, PATIENT, *sheet.header])}"
        )
    cells = sheet.text(position)
    for row, cell in enumerate(cells):
        if is_gap(cell):
            raise InputError(f"{sheet.where(row, position)}: the sample is of no {unit}. Name it.")
    return np.array(unify(cells, key))


def _with_several(cohort: Cohort, values: np.ndarray) -> list[str]:
    """The units whose samples differ in these values."""
    assert cohort.units is not None
    differs = values != values[_firsts(cohort)][cohort.unit_numbers]
    return np.unique(cohort.units[differs.reshape(len(values), -1).any(axis=1)]).tolist()


def _firsts(cohort: Cohort) -> IntArray:
    return np.unique(cohort.unit_numbers, return_index=True)[1]


def by_unit(cohort: Cohort) -> Cohort:
    """With a row for each unit, and no views."""
    if cohort.units is None:
        return cohort
    firsts, names = _firsts(cohort), cohort.units

    def shared(values: StrArray) -> StrArray:
        return np.where(np.isin(names[firsts], _with_several(cohort, values)), MIXED, values[firsts])

    return Cohort(
        kind=cohort.kind,
        target=cohort.target,
        labels=cohort.labels[firsts],
        ids=names[firsts],
        rows=cohort.rows[firsts],
        patients=cohort.patients[firsts],
        views={},
        sites=None if cohort.sites is None else shared(cohort.sites),
        subgroups={column: shared(values) for column, values in cohort.subgroups.items()},
    )


def unit_answers(cohort: Cohort, raw: FloatArray, unfamiliar: Collection[int], unit: UnitRule) -> Answered:
    """From the samples' raw scores, and the rows that are unfamiliar."""
    units, is_unfamiliar = by_unit(cohort), np.isin(np.arange(len(raw)), list(unfamiliar))
    found = pooled(unit.pooling, raw, cohort.unit_numbers, is_unfamiliar, len(units.ids))
    too_few = np.flatnonzero(found.familiar < unit.least_samples).tolist()
    return Answered(units, unit.calibration.apply(found.raw), unit.target, too_few)


def answered(cohort: Cohort, scorer: "Scorer") -> Answered:
    """A bundle's answers for a cohort that was read with its preparation and its unit."""
    (view,), unfamiliar = cohort.views.values(), reasons_of(cohort, scorer.manifest)
    if unit := scorer.manifest.unit:
        return unit_answers(cohort, scorer.raw(view.matrix), unfamiliar, unit)
    return Answered(cohort, scorer.outputs(view.matrix), scorer.rule, list(unfamiliar))
