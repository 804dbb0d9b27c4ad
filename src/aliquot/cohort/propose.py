"""What `init` makes of a file: its kind, and the columns of ids, patients and sites."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aliquot.cohort.identifiers import (
    holds_fractions,
    id_columns,
    is_unique,
    names_a_patient,
    names_a_site,
    repeats_like_patients,
    replicate_pattern,
)
from aliquot.kinds.omics.join import run_spellings
from aliquot.kinds.omics.own_sheet import read_labelled
from aliquot.kinds.omics.scale import exceeds_logs
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import is_counter, is_gap, key
from aliquot_scorer.io.table import Table, read_table
from aliquot_scorer.kinds.omics.readers.export import Known
from aliquot_scorer.kinds.omics.readers.formats import open_export
from aliquot_scorer.kinds.omics.readers.matrix import OwnSheet
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns, is_axis

_IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".svs", ".ndpi", ".scn", ".bif", ".qptiff")
_INSTRUMENT_FILES = {".wdf", ".spc", ".spa", ".spg", ".jdx", ".dx", ".jcm"}
_ACCESSION = re.compile(
    r"(?:sp\||tr\|)?(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d[A-Z][A-Z\d]{2}\d|ENS[A-Z]*[GPT]\d{11})"
)
_COLUMNS_LOOKED_AT = 500


class Proposal(NamedTuple):
    value: str
    reason: str


def propose(
    path: Path,
    label: str,
    samples: Path | None = None,
    given: Mapping[str, object] | None = None,
    quantity: str | None = None,
) -> dict[str, Proposal]:
    """Values for the keys of `data` that the user has not `given`, where the file suggests any."""
    chosen = {name: value for name, value in (given or {}).items() if value}
    if samples or chosen.get("kind", "omics") != "omics":
        sheet, title = read_table(samples or path, (samples or path).name, [label]), None
    else:
        sheet, title = read_labelled(path, path.name, Known(label, [label], quantity=quantity))
    _check_label(sheet, label)
    proposals = {}
    if "kind" not in chosen:
        proposals["kind"] = _kind_beside_sheet(path, sheet) if samples else _of_format(title) or _kind(sheet)
    kind = chosen.get("kind") or proposals["kind"].value
    taken = {sheet.find(str(name)) for name in (label, *map(chosen.get, ("id", "patient", "site"))) if name}
    for position, column in enumerate(sheet.header):
        if (
            position not in taken
            and "site" not in proposals
            and names_a_site(column, sheet.cells[:, position])
        ):
            proposals["site"] = Proposal(column, "its name and its few values are those of sites")
            taken.add(position)
    free = [column for column in id_columns(sheet) if sheet.find(column) not in taken]
    # Of a patient's and a sample's name, the sample's is the id.
    unique = sorted((column for column in free if is_unique(sheet.text(column))), key=names_a_patient)
    is_manifest = kind in ("spectra", "tiles") and sheet.find("file") is not None
    if unique and not is_manifest:
        proposals["id"] = Proposal(unique[0], "it holds another name in every row")
    if "id" in chosen and sheet.find(str(chosen["id"])) is not None:
        unique.append(str(chosen["id"]))
    if not {"patient", "patient_pattern", "independent_rows"} & set(chosen):
        proposals |= _patient(sheet, free, unique)
    return {name: proposal for name, proposal in proposals.items() if name not in chosen}


def _check_label(sheet: Table, label: str) -> None:
    if sheet.find(label) is not None:
        return
    if isinstance(sheet, OwnSheet):
        others = f", or choose from {listing(sheet.header, 30)}" * (len(sheet.header) > 1)
        raise InputError(
            f"{sheet.name} is a matrix of abundances, without the labels {label!r}. Name its sample sheet "
            f"with --samples{others}."
        )
    # Among thousands of measurements, the columns with few values are the ones worth listing.
    head = sheet.take(np.arange(min(len(sheet), 200)))
    few = [
        name
        for at, name in enumerate(head.header)
        if len(set(head.text(at))) <= 20 and _is_mostly_filled(head, at)
    ]
    columns = sheet.header if len(sheet.header) <= 30 or not few else few
    near = suggestion(label, sheet.header)
    raise InputError(
        f"{sheet.name} has no column {label!r}. {near + ' ' if near.endswith('?') else ''}"
        f"Its columns {'are' if columns is sheet.header else 'with few values are'} {listing(columns, 30)}."
    )


def _is_mostly_filled(sheet: Table, position: int) -> bool:
    return sum(map(is_gap, sheet.text(position))) <= len(sheet) / 5


def _is_wavenumbers(values: FloatArray) -> bool:
    """Genes are numbered too, but further."""
    return is_axis(values) and not is_counter(values) and bool(values.max() < 30_000)


def _of_format(title: str | None) -> Proposal | None:
    return Proposal("omics", f"it is {title}") if title else None


def _kind_beside_sheet(path: Path, sheet: Table) -> Proposal:
    if not {suffix.lower() for suffix in path.suffixes} & _INSTRUMENT_FILES:
        export, kind = open_export(path, path.name, Known(samples=run_spellings(sheet)))
        if known := _of_format(kind.title if kind else None):
            return known
        first = export.first
        in_column = first.parsed(0)
        is_measured_axis = (
            _is_wavenumbers(in_column) and np.diff(in_column).std() < abs(np.diff(in_column).mean()) / 2
        )
        if not is_measured_axis and not _is_wavenumbers(axis_columns(first.header, first.decimal).axis):
            return Proposal("omics", "a sample sheet gives the labels of a matrix")
    return Proposal("spectra", "a sample sheet gives the labels of a file of spectra")


def _kind(sheet: Table) -> Proposal:
    if _is_wavenumbers(axis := axis_columns(sheet.header, sheet.decimal).axis):
        return Proposal("spectra", f"{len(axis)} column headers are wavenumbers")
    if sheet.find("file") is not None and _is_manifest(sheet):
        if sum(cell.lower().endswith(_IMAGES) for cell in sheet.text("file")) > len(sheet) / 2:
            return Proposal("tiles", "the column 'file' lists images")
        return Proposal("spectra", "the column 'file' lists files that are not images")
    width = len(sheet.header)
    if width >= 20 and sum(bool(_ACCESSION.match(column)) for column in sheet.header) > width / 2:
        return Proposal("omics", "most columns are named by accession numbers")
    if width >= 100:
        positions = range(0, width, -(-width // _COLUMNS_LOOKED_AT))
        values = np.array([sheet.parsed(at) for at in positions]).T
        values[np.isinf(values)] = -1
        if exceeds_logs(values).mean() > 0.8 and np.any(values < 0, axis=0).mean() < 0.1:
            return Proposal("omics", "a hundred columns or more hold intensities")
    return Proposal("table", "each column is a measurement or a category")


def _is_manifest(sheet: Table) -> bool:
    """A table of measurements may also say which file they came from."""
    looked_at = range(min(len(sheet.header), _COLUMNS_LOOKED_AT))
    return sum(holds_fractions(sheet, position) for position in looked_at) < 5


def _patient(sheet: Table, columns: list[str], unique: list[str]) -> dict[str, Proposal]:
    groupings = [
        (not names_a_patient(column), len(set(map(key, cells))), column)
        for column in columns
        if repeats_like_patients(column, cells := sheet.text(column))
    ]
    named = [column for column in unique if names_a_patient(column)]
    # Of slides and patients, the patients are fewer.
    if groupings and not (named and min(groupings)[0]):
        _, count, column = min(groupings)
        return {
            "patient": Proposal(
                column, f"it looks like an id, and {len(sheet)} rows share its {count} values"
            )
        }
    for column in named or unique:
        if pattern := replicate_pattern(column, cells := sheet.text(column)):
            match = next(match for cell in cells if (match := re.search(pattern, cell)) and match[1] != cell)
            return {
                "patient": Proposal(column, "its values look like a patient's name and a replicate's number"),
                "patient_pattern": Proposal(
                    pattern, f"it takes the patient {match[1]!r} out of {match.string!r}"
                ),
            }
    return {"patient": Proposal(named[0], "it is named like a patient's id")} if named else {}
