"""From a folder to the rows of its manifest, and the settings that read them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from aliquot.cohort.files import FILE_COLUMNS
from aliquot.cohort.identifiers import names_a_patient
from aliquot.cohort.kind import FoundFiles, kind_named
from aliquot.scaffold.folders import layout
from aliquot.scaffold.folders.sample_sheet import join, patient_in, sheets_among
from aliquot.study.data import Data
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.folders import files_below
from aliquot_scorer.io.manifest import FILE, PATIENTS
from aliquot_scorer.io.table import Table, read_table
from aliquot_scorer.kinds import KINDS

_LABEL = "label"


@dataclass
class Listing:
    name: str  # what its user calls the folder
    files: list[PurePosixPath]  # from the folder
    columns: dict[str, list[str]] = field(default_factory=dict)  # of the manifest; paths are as in `files`
    settings: dict[str, str | None] = field(default_factory=dict)  # keys of `data`; None takes one away
    notes: list[str] = field(default_factory=list)
    decimal: str = ""


def list_folder(folder: Path, data: Data, kinds: Sequence[str], levels: str | None) -> Listing:
    """`data.label` is empty if the user named none. `levels` is the layout that they state."""
    name, files = str(folder), files_below(folder)
    on_top = [file for file in files if file.parent == folder]
    sheet_path = Path(data.samples) if data.samples else None if levels else _sheet(on_top, data.label, name)
    if sheet_path and (levels or not data.label):
        raise InputError(
            "--layout has no effect with --samples, whose sheet gives the classes. Leave one out."
            if levels
            else f"Name the column of {sheet_path.name} to predict with --label."
        )
    files = [file for file in files if not (sheet_path and sheet_path.exists() and file.samefile(sheet_path))]
    kind, found = _samples(files, folder, kinds)
    result = Listing(name, [PurePosixPath(file.relative_to(folder).as_posix()) for file in found])
    result.settings = {"kind": kind, "label": data.label or _LABEL}
    if data.samples:
        result.settings["samples"] = None  # its columns go into the manifest
    result.columns[FILE] = list(map(str, result.files))
    for column in dict.fromkeys(column for beside in found.values() for column in beside):
        paths = [beside.get(column) for beside in found.values()]
        result.columns[column] = [path.relative_to(folder).as_posix() if path else "" for path in paths]
        result.notes.append(f"Found the {column} of {sum(map(bool, paths))}: {_names(filter(None, paths))}.")
    used = {*found, *(path for beside in found.values() for path in beside.values())}
    others = [file for file in files if file not in used]
    if sheet_path:
        _by_sheet(result, read_table(sheet_path, sheet_path.name, data.naming_columns()), data)
    else:
        _by_names(result, data, levels, [file for file in others if file in on_top])
    if others:
        result.notes.append(f"Passed over, as no {kind_named(kind).samples}: {_names(others)}.")
    for role, asked in (("id", result.settings.get("id", data.id)), ("site", data.site)):
        if asked and key(asked) not in map(key, result.columns):
            raise InputError(f"{name} gives no column {asked!r} for --{role}. Leave that out.")
    return result


def _names(files: Iterable[Path]) -> str:
    counts = Counter(file.name for file in set(files))
    shown = [f"{name!r}" + f" ({count} times)" * (count > 1) for name, count in sorted(counts.items())]
    return ", ".join(shown[:6]) + f" and {len(shown) - 6} more" * (len(shown) > 6)


def _sheet(files: Sequence[Path], label: str, name: str) -> Path | None:
    """The table in the folder that has the label."""
    if not label:
        return None
    sheets = sheets_among(files, label)
    if len(sheets) > 1:
        raise InputError(
            f"{name}: each of {listing(file.name for file in sheets)} has a column {label!r}. Choose the "
            "sample sheet with --samples."
        )
    if not sheets and (columns := _sheets_columns(files)):
        raise InputError(
            f"{name} has no sample sheet with a column {label!r}. {suggestion(label, columns)} To take the "
            "classes from the folders' names, leave out --label."
        )
    return next(iter(sheets), None)


def _sheets_columns(files: Sequence[Path]) -> list[str]:
    columns = (column for header in sheets_among(files, None).values() for column in header)
    return [column for column in dict.fromkeys(columns) if column[:1].isalpha()]


def _samples(files: Sequence[Path], folder: Path, kinds: Sequence[str]) -> tuple[str, FoundFiles]:
    found = {kind: kind_named(kind).samples_among(files, folder) for kind in kinds}
    # Above folders of samples, a table of numbers is no sample.
    nested = {
        kind: {file: beside for file, beside in each.items() if file.parent != folder}
        for kind, each in found.items()
    }
    if any(nested.values()):
        suffixes = {file.suffix for each in nested.values() for file in each}
        for kind, each in nested.items():
            loose = [file for file in found[kind] if file.parent == folder and file.suffix in suffixes]
            found[kind] = found[kind] if len(loose) > max(len(each) / 10, 3) else each
    found = {kind: each for kind, each in found.items() if each}
    if len(found) > 1:
        counts = " and ".join(f"{len(each)} files of {kind}" for kind, each in found.items())
        raise InputError(f"{folder} holds {counts}. Choose with --set data.kind={next(iter(found))}.")
    if not found:
        able = [kind_named(kind) for kind in KINDS if kind_named(kind).inputs.has_manifests]
        wanted = [kind.samples for kind in able if len(kinds) > 1 or kind is kind_named(kinds[0])]
        raise InputError(
            f"{folder} holds no {' and no '.join(wanted) or 'samples of this kind of data'}. For a table or "
            "a matrix, give its file to --data."
        )
    return next(iter(found.items()))


def _by_names(result: Listing, data: Data, text: str | None, on_top: Sequence[Path]) -> None:
    try:
        levels = layout.stated(text) if text else layout.recognised(result.files, result.name)
    except InputError as error:
        if text or not (columns := _sheets_columns(on_top)):
            raise
        raise InputError(
            f"{error} The folder's own tables have the columns {listing(columns, 20)}."
        ) from None
    roles = [layout.read(file, levels, result.name) for file in result.files]
    result.notes.insert(0, f"Read {result.name} as {'/'.join(levels)}/file.")
    classes = [each[layout.CLASS] for each in roles]
    if layout.PATIENT in roles[0]:
        patients = [each[layout.PATIENT] for each in roles]
        _set_patients(result, data, patients)
        _note_recurring(result, patients, classes)
    else:
        _patients_of_files(result, data, classes)
    if layout.SITE in roles[0]:
        result.settings["site"] = column = data.site or layout.SITE
        result.columns[column] = [each[layout.SITE] for each in roles]
    result.columns[data.label or _LABEL] = classes
    counts = ", ".join(f"{name} {count}" for name, count in sorted(Counter(classes).items()))
    result.notes.insert(1, f"Files of each class: {counts}.")


def _set_patients(result: Listing, data: Data, patients: list[str]) -> None:
    column = data.patient if data.patient and key(data.patient) != FILE else layout.PATIENT
    result.settings["patient"], result.columns[column] = column, patients


def _note_recurring(result: Listing, patients: Sequence[str], classes: Sequence[str]) -> None:
    classes_of = defaultdict(set)
    for patient, label in zip(patients, classes, strict=True):
        classes_of[key(patient)].add(label)
    if recurring := [name for name in dict.fromkeys(patients) if len(classes_of[key(name)]) > 1]:
        result.notes.append(
            f"A folder that recurs under several classes is one patient: {listing(recurring, 4)}. "
            "If those are different people, give them different names in the manifest."
        )


def _patients_of_files(result: Listing, data: Data, classes: Sequence[str]) -> None:
    """Where neither a folder nor a column names the patient."""
    if pattern := data.patient_pattern:
        patients = [patient_in(file, pattern) for file in result.files]
        if lacking := [file for file, patient in zip(result.files, patients, strict=True) if not patient]:
            raise InputError(
                f"{result.name}: `data.patient_pattern` finds no patient in {listing(lacking)}. Correct the "
                "names or the pattern."
            )
        _set_patients(result, data, patients)
        result.settings["patient_pattern"] = None
        result.notes.append(
            f"The pattern gives the manifest {len(set(map(key, patients)))} patients, such as "
            f"{patients[0]!r} of {result.files[0].name!r}."
        )
    elif not data.independent_rows:
        raise InputError(
            f"{result.name}: nothing says which of the files, such as {listing(result.files, 3)}, are of one "
            "patient, and a patient on both sides of a split makes the scores too high. Take the patient out "
            "of the file's name with a pattern, as in --set 'data.patient_pattern=^([^_]+)_' for "
            "'P07_2.txt'. If every file is another patient, state --set data.independent_rows=true."
        )
    elif len(set(classes)) < len(classes):  # else each class is one file, of many patients
        _set_patients(result, data, result.columns[FILE])  # which keeps a file's samples together


def _by_sheet(result: Listing, sheet: Table, data: Data) -> None:
    label = sheet.position(data.label)
    if own := [name for name in (*FILE_COLUMNS[1:], PATIENTS) if sheet.find(name) is not None]:
        raise InputError(f"{sheet.name} is a manifest, as it has a column {own[0]!r}. Give it to --data.")
    columns = [name for at, name in enumerate(sheet.header) if at != label]
    chosen = [sheet.header[sheet.position(data.id)]] if data.id else columns
    column, rows, is_by_file, is_by_pattern = join(sheet, result.files, chosen, data.patient_pattern)
    result.decimal = sheet.decimal
    for at, name in enumerate(sheet.header):
        if key(name) != FILE and any(cells := sheet.text(at)):
            result.columns[name] = ["" if row is None else cells[row] for row in rows]
    result.notes.insert(0, f"Matched the files of {result.name} to {sheet.name} by its column {column!r}.")
    if unlisted := [file for file, row in zip(result.files, rows, strict=True) if row is None]:
        result.notes.append(f"Without a row of their own, and so without a label: {listing(unlisted, 4)}.")
    matched = set(rows)
    if absent := [cell or "?" for row, cell in enumerate(sheet.text(column)) if row not in matched]:
        result.notes.append(f"Rows of {sheet.name} without a file: {listing(absent, 4)}.")
    named = [name for name in columns if names_a_patient(name) and name in result.columns]
    if not is_by_file or len(matched - {None}) < len(rows) - len(unlisted):
        result.settings["id"] = None  # it names several files
    if data.patient:
        sheet.position(data.patient)
    elif named:  # of slides and patients, the patients are fewer
        result.settings["patient"] = min(named, key=lambda name: len(set(result.columns[name])))
    elif not is_by_file:
        _set_patients(
            result, data, ["" if row is None else sheet.cells[row, sheet.position(column)] for row in rows]
        )
    else:
        _patients_of_files(result, data, result.columns[sheet.header[label]])
    if is_by_pattern:
        result.settings["patient_pattern"] = None  # it was for the files' names, and has done its work
