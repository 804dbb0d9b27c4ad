"""What `init` makes of a file: its kind, and the columns of ids, patients and sites."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aliquot.cohort.identifiers import (
    id_columns,
    is_unique,
    names_a_patient,
    names_a_site,
    repeats_like_patients,
    replicate_pattern,
)
from aliquot.cohort.kind import kind_named
from aliquot.cohort.where import check_where, split_rows
from aliquot.study.settings import Settings
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.io.table import Table, read_table
from aliquot_scorer.kinds import KINDS


class Proposal(NamedTuple):
    value: str
    reason: str


class LabelledSheet(NamedTuple):
    kind: str  # that was chosen, or that read it
    sheet: Table
    title: str | None  # of its format, if that is a kind's own


def labelled_sheet(settings: Settings, chosen: Mapping[str, object]) -> LabelledSheet:
    """The rows of the study, in the file that holds their labels."""
    data, label = settings.data, settings.data.label
    path = Path(data.samples or data.path)
    kinds = [str(chosen["kind"])] if chosen.get("kind") else KINDS[::-1]
    own = (
        (kind, *found)
        for kind in kinds
        if not data.samples and (found := kind_named(kind).read_labelled(path, path.name, settings))
    )
    kind, sheet, title = next(own, None) or (
        kinds[0],
        read_table(path, path.name, data.outcome_columns()),
        None,
    )
    _check_label(sheet, label, title)
    check_where(sheet, data)
    return LabelledSheet(kind, split_rows(sheet, data)[0], title)


def propose(
    settings: Settings, given: Mapping[str, object] | None = None, labelled: LabelledSheet | None = None
) -> dict[str, Proposal]:
    """Values for the keys of `data` that the user has not `given`, where the file suggests any."""
    chosen = {name: value for name, value in (given or {}).items() if value}
    data, proposals = settings.data, {}
    kind, sheet, title = labelled or labelled_sheet(settings, chosen)
    if "kind" not in chosen:
        matrix = Path(data.path) if data.samples else None
        proposals["kind"] = Proposal(kind, f"it is {title}") if title else kind_of(sheet, matrix)
        kind = proposals["kind"].value
    taken = {
        sheet.find(str(name))
        for name in (*data.outcome_columns(), *map(chosen.get, ("id", "patient", "site")))
        if name
    }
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
    is_manifest = kind_named(kind).inputs.has_manifests and sheet.find("file") is not None
    if unique and not is_manifest:
        proposals["id"] = Proposal(unique[0], "it holds another name in every row")
    if "id" in chosen and sheet.find(str(chosen["id"])) is not None:
        unique.append(str(chosen["id"]))
    if not {"patient", "patient_pattern", "independent_rows"} & set(chosen):
        proposals |= _patient(sheet, free, unique)
    return {name: proposal for name, proposal in proposals.items() if name not in chosen}


def _check_label(sheet: Table, label: str, title: str | None) -> None:
    if sheet.find(label) is not None:
        return
    if title:
        others = f", or choose from {listing(sheet.header, 30)}" * (len(sheet.header) > 1)
        raise InputError(
            f"{sheet.name} is a matrix, without the labels {label!r}. Name its sample sheet "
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


def kind_of(sheet: Table, matrix: Path | None) -> Proposal:
    """The first kind that is certain, else the first with a guess. The most general ones always have one."""
    guesses = []
    for kind in reversed(KINDS):
        if clue := kind_named(kind).recognise(sheet, matrix):
            if clue.is_certain:
                return Proposal(kind, clue.reason)
            guesses.append(Proposal(kind, clue.reason))
    return guesses[0]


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
