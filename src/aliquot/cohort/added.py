"""The files under `data.added`, whose patients join those of `data.path`.

Tables of named values and manifests are stacked, and read as one file would be. Files that each have an axis
or a format of their own are prepared as the first one is, and their samples appended.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from aliquot.cohort.assembly import assemble, read_sheet
from aliquot.cohort.cohort import Cohort, Finding, View
from aliquot.cohort.files import is_manifest
from aliquot.cohort.kind import kind_named
from aliquot.cohort.stacked import stacked
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.spelling import unify
from aliquot_scorer.io.table import Table


def training_sheet(study: StudyFolder) -> tuple[Table, dict[str, Table]]:
    """The labelled rows, with those of the added files that stack; and each other added file's sheet."""
    data = study.settings.data
    first = read_sheet(study, data.samples or data.path, keep_going=not data.added)
    if not data.added:
        return first, {}
    if len({(study.root / name).resolve() for name in (data.path, *data.added)}) <= len(data.added):
        raise InputError("`data.path` and `data.added` name one file twice. Remove the repeat.")
    sheets = {name: read_sheet(study, data.added_samples.get(name, name)) for name in data.added}
    for name, sheet in sheets.items():
        if sheet.find(data.label) is None:
            advice = f" If it is a matrix, name its sheet under `data.added_samples`, as `{name}: FILE`."
            raise InputError(f"{sheet.name} has no column {data.label!r}.{advice * bool(data.samples)}")
    tables = [first, *sheets.values()]
    are_plain = not data.samples and not data.added_samples and all(type(each) is Table for each in tables)
    if are_plain and (kind_named(data.kind).has_named_inputs or all(map(is_manifest, tables))):
        return stacked(tables, data, study.root), {}
    return first, sheets


def with_appended(study: StudyFolder, cohort: Cohort, name: str, sheet: Table) -> Cohort:
    readings = {
        view: assemble(study, name, sheet, each.preparation, cohort.target)
        for view, each in cohort.views.items()
    }
    added = next(iter(readings.values()))
    if any(not np.array_equal(each.ids, added.ids) for each in readings.values()):
        raise InputError(
            f"{name}: the views do not keep the same samples of it. Check them, or keep one view."
        )
    ids, data = added.ids.tolist(), study.settings.data
    if repeated := sorted({*ids} & {*cohort.ids.tolist()}):
        if data.id and data.id != data.patient:
            raise InputError(
                f"{name} has the ids {listing(repeated)}, which an earlier file has too. Give each sample "
                "its own id, or remove the repeats."
            )
        added = replace(added, ids=np.array([f"{name}, {each}" for each in ids]))
    for role in ("sites", "subgroups"):
        if _held(getattr(cohort, role)) != _held(getattr(added, role)):
            raise InputError(
                f"{sheet.name} lacks a column that `data.site` or `data.subgroups` names. Add it."
            )
    start = 1 + max([cohort.rows.max(), *(each.row for each in cohort.exclusions)])
    added = replace(added, rows=added.rows + start)
    arrays: dict[str, Any] = {
        field.name: np.concatenate([ours, getattr(added, field.name)])
        for field in fields(Cohort)
        if isinstance(ours := getattr(cohort, field.name), np.ndarray) and field.name != "rare_cells"
    }
    for field_name, spelling in (("patients", key), ("units", key), ("sites", None)):
        if field_name in arrays:
            arrays[field_name] = _unified(arrays[field_name].tolist(), spelling)
    note = Finding(
        f"{len(ids):,} samples are added from {name}, prepared as those of {data.path} are. The report's "
        "account of the measurements' quality is of that first file."
    )
    return replace(
        cohort,
        **arrays,
        views={view: _joined(cohort.views[view], *each.views.values()) for view, each in readings.items()},
        subgroups={
            column: _unified([*values, *added.subgroups[column]])
            for column, values in cohort.subgroups.items()
        },
        exclusions=(
            *cohort.exclusions,
            *(replace(each, row=int(each.row + start)) for each in added.exclusions),
        ),
        findings=(*cohort.findings, *added.findings, note),
    )


def _held(columns: object) -> object:
    return set(columns) if isinstance(columns, dict) else columns is not None


def _unified(names: Sequence[str], spelling: Callable[[str], str] | None = None) -> np.ndarray:
    return np.array(unify(names, spelling) if spelling else unify(names))


def _joined(first: View, added: View) -> View:
    size = len(first.matrix)
    are_measured = first.measured is not None and added.measured is not None
    return View(
        first.preparation,
        np.concatenate([first.matrix, added.matrix]),
        np.concatenate([np.asarray(first.measured), np.asarray(added.measured)]) if are_measured else None,
        {**first.warnings, **{size + row: why for row, why in added.warnings.items()}},
    )
