"""Settles, without the labels, which columns are measurements, categories or no features at all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from aliquot.cohort.cohort import Finding
from aliquot.cohort.identifiers import names_an_id
from aliquot.cohort.personal_numbers import is_long_and_whole, looks_issued, names_a_personal_number
from aliquot.cohort.roles import matches
from aliquot.cohort.source import Source
from aliquot.study.kinds import traits_of
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import SCREENFUL, Faults, InputError, SeveralFaults, listing
from aliquot_scorer.io.cells import censoring_limit, is_date, tidy, why_not_a_number
from aliquot_scorer.io.databases.redcap import is_bookkeeping
from aliquot_scorer.io.spelling import natural_order, slips, unify, words
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import measurements
from aliquot_scorer.summaries import FEWEST_PATIENTS

MOST_LEVELS = 50
_LONGEST_LEVEL = 80
_MOST_LONG_COLUMNS = 12  # a table with more columns of long whole numbers holds intensities or counts
_DATE_WORDS = {"date", "dob", "birthdate", "birthday", "datetime", "timestamp"}
_PERSONAL_WORDS = {"surname", "initials", "firstname", "lastname", "address", "phone", "email", "postcode"}
_PARTS_OF_NAMES = {"first", "last", "given", "family", "middle", "maiden", "full"}
_NOTE_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks"}
_QUANTITY = re.compile(r"[$€£]?\s*[+-]?\d+(?:[.,]\d+)?\s*(?:%|[^\W\d]\D{0,11})?")
_STAND_INS = (-9999, -999, -99, 999, 9999, 99999)

_EMPTY = "they are empty or hold one value"
_DATES = "they hold dates; derive an age or a duration to use one"
_BOOKKEEPING = "they are REDCap's record of its forms; `data.keep` overrules that"
_IDENTIFIERS = "they look like identifiers or free text; `data.keep` overrules that"


class _NoFeature(Exception):
    """Its argument says why."""


def settle_inputs(source: Source, positions: Iterable[int]) -> tuple[tuple[Input, ...], list[Finding]]:
    inputs = []
    findings: list[Finding] = []
    left_out, faults = defaultdict(list), Faults()
    for position in positions:
        try:
            inputs.append(_settle(source, position, findings))
        except _NoFeature as verdict:
            if source.sheet.is_named(position) or any(source.sheet.text(position)):
                left_out[str(verdict)].append(source.sheet.header[position])
        except InputError as error:
            faults.add(error)
    faults.stop()
    _ask_about_issued_numbers(source, inputs)
    if not source.study.settings.data.site:
        findings += [
            Finding(f"{item.name!r} is a feature. If it is where patients were seen, set `data.site` to it.")
            for item in inputs
            if words(item.name) == ["site"]
        ]
    findings += [
        Finding(f"Not features, because {reason}: {listing(columns)}.")
        for reason, columns in left_out.items()
    ]
    return tuple(inputs), findings


def _ask_about_issued_numbers(source: Source, inputs: list[Input]) -> None:
    """Shape proves nothing, so the user decides. Analytes are not judged by it."""
    data, sheet = source.study.settings.data, source.sheet
    if traits_of(data.kind).holds_analytes:
        return
    long = {}
    for item in inputs:
        values = sheet.parsed(sheet.position(item.name))
        if item.levels is None and is_long_and_whole(values[np.isfinite(values)]):
            long[item.name] = values
            if len(long) > _MOST_LONG_COLUMNS:
                return
    suspects = [
        name
        for name, values in long.items()
        if not matches(name, data.keep)
        and looks_issued(name, values[(has := np.isfinite(values))], len(np.unique(source.patients[has])))
    ]
    if suspects:
        raise InputError(
            f"{sheet.name}: each patient has a long number of their own in {listing(suspects, 20)}, "
            "as with a record's or a telephone's number, and a model would store parts of them. List "
            "identifiers under `data.exclude`, and measurements under `data.keep`."
        )


def _settle(source: Source, position: int, findings: list[Finding]) -> Input:
    data, sheet = source.study.settings.data, source.sheet
    name = sheet.header[position]
    if matches(name, data.categorical):
        return Input(name, _levels(unify(sheet.text(position), tidy), source, position))
    is_kept = matches(name, data.keep)
    values = measurements(sheet, position, data.censored_as_limit)
    if not is_kept:
        if is_bookkeeping(name, sheet.cells[:, position]):
            raise _NoFeature(_BOOKKEEPING)
        _screen_name(name, sheet.is_named(position), values)
        if names_a_personal_number(
            name, values[np.isfinite(values)], among_analytes=traits_of(data.kind).holds_analytes
        ):
            raise _NoFeature(_IDENTIFIERS)
    if np.isinf(values).any() or (np.isnan(values).all() and len(set(sheet.text(position))) > 1):
        return Input(name, _category(source, position, values, is_kept, findings))
    present = values[~np.isnan(values)]
    if not len(present) or (present.min() == present.max() and len(present) == len(values)):
        raise _NoFeature(_EMPTY)
    if (present == np.round(present)).all() and not is_kept:
        _screen_integers(present, sheet.text(position))
    findings += _stand_ins(name, present)
    return Input(name)


def _screen_name(name: str, is_named: bool, values: FloatArray) -> None:
    parts = set(words(name))
    numbers = values[np.isfinite(values)]
    is_whole = (numbers == np.round(numbers)).all()
    is_personal = parts & _PERSONAL_WORDS or ("name" in parts and parts & _PARTS_OF_NAMES)
    if not is_named or is_personal or (parts and parts <= _NOTE_WORDS):
        raise _NoFeature(_IDENTIFIERS)
    if is_whole and names_an_id(name) and (len(np.unique(numbers)) > 10 or "name" in parts):
        raise _NoFeature(_IDENTIFIERS)
    # A spreadsheet's dates are days since 1900, which no age or duration reaches.
    if parts & _DATE_WORDS and len(numbers) and numbers.min() > 1900:
        raise _NoFeature(_DATES)


def _screen_integers(numbers: FloatArray, cells: list[str]) -> None:
    distinct = set(cells)
    if len(distinct) > MOST_LEVELS / 2 and any(
        len(cell) > 2 and cell[0] == "0" and cell.isdigit() for cell in distinct
    ):
        raise _NoFeature(_IDENTIFIERS)  # nobody pads a measurement with zeros
    months, days = numbers // 100 % 100, numbers % 100
    if (
        (numbers > 19e6) & (numbers < 21e6) & (months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)
    ).all():
        raise _NoFeature(_DATES)
    if (
        len(numbers) >= 20
        and np.ptp(numbers) < 1.5 * len(numbers)
        and len(np.unique(numbers)) == len(numbers)
    ):
        raise _NoFeature(_IDENTIFIERS)  # a running number, which tells the label of a sorted file


def _stand_ins(name: str, numbers: FloatArray) -> list[Finding]:
    for code in (numbers.min(), numbers.max()):
        if code in _STAND_INS and abs(code) / 3 > np.abs(numbers[numbers != code]).max(initial=0) > 0:
            message = f"{name!r} holds {code:g}, far from its other values. If that means unknown, empty it."
            return [Finding(message)]
    return []


def _category(
    source: Source, position: int, values: FloatArray, is_kept: bool, findings: list[Finding]
) -> tuple[str, ...]:
    sheet = source.sheet
    name, cells = sheet.header[position], sheet.text(position)
    unread = [cells[row] for row in np.flatnonzero(np.isinf(values))]
    numbers = values[np.isfinite(values)]
    if sum(map(is_date, unread)) > max(len(numbers), len(unread) / 2):
        raise _NoFeature(_DATES)
    spelled = unify(cells)
    counts = Counter(filter(None, spelled))
    if unread and _is_damaged_measurement(unread, numbers) and not names_an_id(name):
        raise _not_numbers(sheet, position, np.flatnonzero(np.isinf(values)).tolist())
    if not counts or (len(counts) == 1 and all(spelled)):
        raise _NoFeature(_EMPTY)
    if not is_kept and _is_identifying(counts, spelled, source):
        raise _NoFeature(_IDENTIFIERS)
    if row := next((row + 1 for row, cell in enumerate(cells) if spelled[row] not in ("", tidy(cell))), 0):
        findings.append(
            Finding(
                f"{sheet.where(row - 1, position)}: {cells[row - 1]!r} is read as {spelled[row - 1]!r}. "
                "`data.categorical` keeps such spellings apart.",
                on_screen_only=_is_rare(spelled[row - 1], spelled, source),
            )
        )
    findings += [
        Finding(
            f"{sheet.where(spelled.index(slip), position)}: {slip!r} may be a slip for {meant!r}.",
            on_screen_only=_is_rare(slip, spelled, source) or _is_rare(meant, spelled, source),
        )
        for slip, meant in slips(counts).items()
    ]
    return _levels(spelled, source, position)


def _not_numbers(sheet: Table, position: int, rows: list[int]) -> InputError:
    """A column with many has one line, which leaves room for other columns' faults."""
    cells, faults = sheet.text(position), []
    for row in rows if len(rows) <= SCREENFUL / 4 else rows[:1]:
        other = (
            "`data.censored_as_limit: true` reads every such value as its limit."
            if censoring_limit(cells[row])
            else "If the column holds categories, list it under `data.categorical`."
        )
        faults.append(f"{sheet.where(row, position)}: {why_not_a_number(cells[row])} {other}")
    if rest := [f"{sheet.lines[row]} ({cells[row][:20]!r})" for row in rows[len(faults) :]]:
        more = f" and {len(rest) - SCREENFUL} more" * (len(rest) > SCREENFUL)
        faults[0] += f" Nor are those in rows {', '.join(rest[:SCREENFUL])}{more}."
    return SeveralFaults(faults)


def _is_rare(level: str, spelled: list[str], source: Source) -> bool:
    return len(np.unique(source.patients[np.array(spelled) == level])) < FEWEST_PATIENTS


def _is_damaged_measurement(unread: list[str], numbers: FloatArray) -> bool:
    """Mostly numbers, many different numbers, or numbers that carry a unit or a limit."""
    if len(numbers) >= len(unread) or len(np.unique(numbers)) > 10:
        return True
    distinct = set(unread)
    if len(numbers) and all(map(censoring_limit, distinct)):
        return True
    quantities = sum(bool(_QUANTITY.fullmatch(cell) or censoring_limit(cell)) for cell in distinct)
    return quantities > max(10, 0.8 * len(distinct))


def _is_identifying(counts: Counter[str], spelled: list[str], source: Source) -> bool:
    """Whether the column as a whole is one of names or notes."""
    if len(counts) > MOST_LEVELS or max(map(len, counts)) > _LONGEST_LEVEL:
        return True
    patients = len(
        {patient for patient, value in zip(source.patients.tolist(), spelled, strict=True) if value}
    )
    is_sparse = counts.total() < len(spelled) / 2
    return len(counts) > patients / 2 and (len(counts) > 5 or is_sparse)


def _levels(spelled: list[str], source: Source, position: int) -> tuple[str, ...]:
    levels = tuple(sorted(set(spelled) - {""}, key=lambda level: (natural_order(level), level)))
    if not levels:
        raise _NoFeature(_EMPTY)
    if len(levels) > 10 * MOST_LEVELS:
        raise InputError(
            f"{source.sheet.name}, column {source.sheet.header[position]!r}: it has {len(levels)} different "
            f"values, and a category may have {10 * MOST_LEVELS}. Group them, or exclude the column."
        )
    return levels
