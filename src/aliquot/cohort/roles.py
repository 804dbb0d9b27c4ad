"""The columns of a sheet that are not measurements: ids, patients, sites and subgroups."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

import numpy as np

from aliquot.study.data import Data
from aliquot.study.kinds import traits_of
from aliquot_scorer.arrays import StrArray
from aliquot_scorer.errors import Faults, InputError, suggestion
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.spelling import unify
from aliquot_scorer.io.table import Table
from aliquot_scorer.names import in_file

NOT_STATED = "not stated"
_MOST_SUBGROUPS = 12


def check_columns(sheet: Table, data: Data) -> None:
    """Every column that the settings name exists, and the label has no other role."""
    roles = {"id": data.id, "patient": data.patient, "site": data.site}
    named = [(role, column) for role, column in roles.items() if column]
    named += [("time", column) for column in data.time]
    for role, column in (*named, *(("subgroups", column) for column in data.subgroups)):
        if sheet.find(column) is None:
            raise InputError(
                f"{sheet.name} has no column {column!r}, which `data.{role}` names. "
                f"{suggestion(column, sheet.header)}"
            )
    for role, column in named:
        if sheet.find(column) == sheet.find(data.label):
            raise InputError(f"`data.{role}` and `data.label` both name {column!r}. Change one.")


def ids(sheet: Table, data: Data, is_external: bool = False) -> list[str]:
    """The id, else a manifest's file, else the patient, else the row."""
    names = [in_file(name, sheet.name) if is_external else name for name in sheet.row_names()]
    position = sheet.find(data.id) if data.id else None
    is_manifest = position is None and traits_of(data.kind).inputs.has_manifests
    for column in filter(None, (data.patient, "file" if is_manifest else None, data.id)):
        if sheet.find(column) is not None:
            names = [cell or name for cell, name in zip(sheet.text(column), names, strict=True)]
    return names


def repeated_ids(sheet: Table, data: Data) -> Iterator[str]:
    """A fault for each. The files of one glob share their row's id."""
    position = sheet.find(data.id) if data.id else None
    if position is None or (data.patient and sheet.find(data.patient) == position):
        return
    first: dict[str, int] = {}
    for row, name in enumerate(sheet.text(position)):
        # By place, as the files of one glob share a line, and added files each have their own lines.
        if name and (other := first.setdefault(name, row)) != row and sheet.where(other) != sheet.where(row):
            place = sheet.where(other).removeprefix(sheet.where(row).rpartition("row ")[0])
            yield (
                f"{sheet.where(row, position)}: the id {name!r} is also in {place}. Give each sample its own "
                "id or, if the column names patients, set `data.patient` to it."
            )


def numbered(names: Sequence[str]) -> StrArray:
    """The names, with `#1`, `#2`, ... after those that repeat."""
    totals, seen = Counter(names), Counter[str]()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(f"{name}#{seen[name]}" if totals[name] > 1 else name)
    return np.array(unique, dtype=np.str_)


def patients(sheet: Table, data: Data, row_ids: list[str]) -> list[str]:
    """Each row's patient, or an empty string. Without a patient column, each row is a patient."""
    if not data.patient and not data.patient_pattern:
        return row_ids
    position = sheet.position(data.patient) if data.patient else None
    names = unify(row_ids if position is None else sheet.text(position), key)
    if not data.patient_pattern:
        return names
    parts, faults = [], Faults()
    for row, name in enumerate(names):
        match = re.search(data.patient_pattern, name)
        if name and not (match and match[1]):
            faults.add(
                f"{sheet.where(row, position)}: `data.patient_pattern` finds no patient in {name!r}. "
                "Correct the value or the pattern."
            )
        parts.append(match[1] or "" if match else "")
    faults.stop()
    return unify(parts, key)


def sites(sheet: Table, data: Data) -> StrArray | None:
    if not data.site or sheet.find(data.site) is None:
        return None
    return np.array([site or NOT_STATED for site in unify(sheet.text(data.site))])


def subgroups(sheet: Table, data: Data) -> dict[str, StrArray]:
    return {
        column: np.array([value or NOT_STATED for value in _subgroup(sheet, column)])
        for column in data.subgroups
        if sheet.find(column) is not None
    }


def _subgroup(sheet: Table, column: str) -> list[str]:
    """The column's values or, of a measurement such as age, its halves."""
    values = unify(sheet.text(column))
    if len(set(values) - {""}) <= _MOST_SUBGROUPS:
        return values
    numbers = sheet.parsed(sheet.position(column))
    if np.isinf(numbers).any():
        if len(set(values)) > len(values) / 2:
            raise InputError(
                f"{sheet.name}, column {column!r}: most rows have a value of their own, so it forms no "
                "subgroups. Remove it from `data.subgroups`."
            )
        return values
    middle = float(f"{np.nanmedian(numbers):g}")
    return [
        "" if np.isnan(x) else f"up to {middle:g}" if x <= middle else f"over {middle:g}" for x in numbers
    ]


def matches(column: str, patterns: Sequence[str]) -> bool:
    """Brackets are common in names (`tau [ng/L]`), so only `*` and `?` are special once a glob fails."""
    return any(
        fnmatchcase(key(column), glob)
        for pattern in map(key, patterns)
        for glob in (pattern, pattern.replace("[", "[[]"))
    )


def check_patterns(columns: Sequence[str], data: Data, name: str) -> None:
    """A misspelt exclusion would leave a leak in, so one that matches nothing is an error."""
    for setting in ("exclude", "keep", "categorical"):
        for pattern in getattr(data, setting):
            if not any(matches(column, [pattern]) for column in columns):
                raise InputError(
                    f"{name} has no column like {pattern!r}, which `data.{setting}` names. "
                    f"{suggestion(pattern, columns)}"
                )


def features(sheet: Table, data: Data) -> tuple[int, ...]:
    roles = {sheet.find(column) for column in (*data.naming_columns(), data.site) if column}
    roles |= set(map(sheet.find, data.comparators))
    roles |= {sheet.find(column) for column in data.where if not matches(column, data.keep)}
    return tuple(
        position
        for position, column in enumerate(sheet.header)
        if position not in roles and not matches(column, data.exclude)
    )
