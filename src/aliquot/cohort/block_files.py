"""Each block's file, as its kind reads it: a `Source` of its own, and which labelled rows it tells of."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aliquot.cohort import roles
from aliquot.cohort.kind import kind_named
from aliquot.cohort.source import Source
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.io.manifest import expanded
from aliquot_scorer.io.table import Table, read_table
from aliquot_scorer.kinds.base import Preparation

PATTERNS = ("exclude", "keep", "categorical")  # the settings that may name columns of any file


@dataclass(frozen=True)
class BlockSource:
    source: Source
    owners: Sequence[Sequence[int]]  # for each row of its sheet, the labelled rows that it tells of
    columns: Sequence[str]  # all that the file names
    strangers: Sequence[str] = ()  # its names that no row of the labels' file has


class _Link(NamedTuple):
    """A column of the labels' file by which a block may name its samples."""

    column: str
    names: list[str]  # of the labelled rows
    known: set[str]  # the keys of all rows, labelled or not
    pattern: str | None = None

    def rows(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.names):
            if not is_gap(name):
                rows[key(name)].append(row)
        return rows

    def key_of(self, cell: str) -> str:
        found = re.search(self.pattern, cell) if self.pattern and key(cell) not in self.known else None
        return key(found[1] if found and found[1] else cell)


def block_study(study: StudyFolder, name: str) -> StudyFolder:
    """The study as if this block's file were its only one. Other blocks than those lie in `data.path`."""
    return (
        with_settings(study, study.settings.of_block(name)) if name in study.settings.data.blocks else study
    )


def with_settings(study: StudyFolder, settings: Settings) -> StudyFolder:
    own = replace(study)
    own.__dict__["settings"] = settings
    return own


def with_data(study: StudyFolder, **changed: object) -> StudyFolder:
    settings = study.settings
    return with_settings(
        study, settings.model_copy(update={"data": settings.data.model_copy(update=changed)})
    )


def with_patterns_of(source: Source, columns: Collection[str]) -> Source:
    """Without the patterns that are meant for another file."""
    data = source.study.settings.data
    own = {
        setting: [each for each in getattr(data, setting) if any(roles.matches(c, [each]) for c in columns)]
        for setting in PATTERNS
    }
    return replace(source, study=with_data(source.study, **own))


def open_block(labelled: Source, name: str, file: str, frozen: Preparation | None = None) -> BlockSource:
    study, links = block_study(labelled.study, name), _links(labelled, name)
    own = labelled.study.settings.data.blocks[name].id
    base = replace(labelled, study=study, path=study.root / file, name=file, frozen=frozen)
    if not base.path.is_file():
        raise InputError(f"{file}, the block {name!r}, is not a file. Check `data.blocks`.")
    kind = kind_named(study.settings.data.kind)
    table = table_of_samples(base.path, file, study.settings, [own] if own else [c.column for c in links])
    columns = [
        (own or link.column, link) for link in links if table and table.find(own or link.column) is not None
    ]
    if table and columns:
        return _by_rows(base, table, columns)
    for link in links if kind.has_sample_sheets and not own else ():
        if found := _by_columns(base, link):
            return found
    wanted = " or ".join(dict.fromkeys(repr(own or link.column) for link in links))
    raise InputError(
        f"{file} has no column {wanted}, nor any sample that is named as in {labelled.sheet.name}, such as "
        f"{links[0].names[0]!r}. Name its column of ids or patients in `data.blocks.{name}.id`. "
        + (suggestion(own or links[0].column, table.header) if table else "")
    )


def table_of_samples(path: Path, name: str, settings: Settings, expected: Sequence[str]) -> Table | None:
    """None for a file of some format of its kind's."""
    kind = kind_named(settings.data.kind)
    try:
        table, title = kind.read_labelled(path, name, settings) or (read_table(path, name, expected), None)
    except InputError:
        if kind.has_sample_sheets:  # as a matrix it may be sound, and if not, that reader says why
            return None
        raise
    return None if title else expanded(table, path.parent) if kind.inputs.has_manifests else table


def _links(labelled: Source, name: str) -> list[_Link]:
    data, sheet, whole = labelled.study.settings.data, labelled.sheet, labelled.whole_sheet
    links = [
        _Link(column, sheet.text(column), set(map(key, whole.text(column))))
        for column in dict.fromkeys((data.id, data.patient))
        if column and sheet.find(column) is not None
    ]
    if data.patient_pattern and links:
        patients = labelled.patients.tolist()
        bare = _Link(links[-1].column, patients, set(), data.patient_pattern)
        links.append(bare._replace(known=set(map(bare.key_of, whole.text(bare.column)))))
    if not links:
        raise InputError(
            f"Nothing joins the block {name!r} to {sheet.name}. Set `data.id` or `data.patient` to a column "
            "that both files have."
        )
    return links


def _by_rows(base: Source, table: Table, columns: list[tuple[str, _Link]]) -> BlockSource:
    for column, link in columns:
        rows, keys = link.rows(), [link.key_of(cell) for cell in table.text(column)]
        if kept := [row for row, each in enumerate(keys) if each in rows]:
            break
    else:
        column, link = columns[0]
        raise InputError(
            f"No row of {table.name} is of a labelled sample: its column {column!r} has "
            f"{listing(table.text(column), 3)}, and {base.sheet.name} has {listing(link.names, 3)}. "
            "Spell them alike."
        )
    sheet, owners = table.take(np.array(kept)), [rows[keys[row]] for row in kept]
    _check_patients(base, sheet, owners)
    labels = base.study.settings.data
    taken = {sheet.find(each) for each in (labels.id, labels.patient, column) if each}
    source = _of_rows(base, table, sheet, column, owners)
    source = with_patterns_of(source, table.header)
    features = tuple(at for at in roles.features(sheet, source.study.settings.data) if at not in taken)
    cells = zip(table.text(column), keys, strict=True)
    strangers = [cell for cell, each in cells if each not in link.known]
    return BlockSource(
        replace(source, features=features), owners, table.header, list(dict.fromkeys(strangers))
    )


def _by_columns(base: Source, link: _Link) -> BlockSource | None:
    """A matrix, for which the labels' file is the sample sheet."""
    owners = list(link.rows().values())
    firsts = base.sheet.take(np.array([rows[0] for rows in owners]))
    cells = np.array([[link.names[rows[0]]] for rows in owners], dtype=np.dtypes.StringDType())
    sheet = Table(firsts.name, (link.column,), cells, np.arange(len(owners)), firsts.lines)
    base = replace(base, study=with_data(base.study, samples=sheet.name))
    held = kind_named(base.study.settings.data.kind).contents(
        _of_rows(base, sheet, sheet, link.column, owners)
    )
    names = set(map(key, held.samples))
    if not (kept := [row for row, name in enumerate(sheet.text(0)) if key(name) in names]):
        return None
    # A sample sheet's rows are numbered from 0 without a break.
    sheet = replace(sheet.take(np.array(kept)), rows=np.arange(len(kept)))
    owners = [owners[row] for row in kept]
    source = with_patterns_of(_of_rows(base, sheet, sheet, link.column, owners), held.features)
    return BlockSource(
        source, owners, held.features, [each for each in held.samples if key(each) not in link.known]
    )


def _of_rows(base: Source, whole: Table, sheet: Table, column: str, owners: list[list[int]]) -> Source:
    firsts = [rows[0] for rows in owners]
    return replace(
        base,
        study=with_data(base.study, id=column, patient=column, patient_pattern=None),
        whole_sheet=whole,
        sheet=sheet,
        ids=np.array(sheet.text(column), dtype=object),
        patients=base.patients[firsts],
        strata=base.strata[firsts],
        features=(),
    )


def _check_patients(labelled: Source, sheet: Table, owners: list[list[int]]) -> None:
    """Ids that were given out twice would join one patient's values to another's label."""
    column = labelled.study.settings.data.patient
    if not column or sheet.find(column) is None or labelled.sheet.find(column) is None:
        return
    for row, theirs, ours in _patients_side_by_side(labelled, sheet, owners, column):
        raise InputError(
            f"{sheet.where(row)} is of the patient {theirs!r}, but in {labelled.sheet.name} that sample "
            f"is of {ours!r}. Correct one."
        )


def _patients_side_by_side(
    labelled: Source, sheet: Table, owners: list[list[int]], column: str
) -> Iterator[tuple[int, str, str]]:
    written, link = (
        labelled.sheet.text(column),
        _Link(column, [], set(), labelled.study.settings.data.patient_pattern),
    )
    for row, (cell, (first, *_)) in enumerate(zip(sheet.text(column), owners, strict=True)):
        if not is_gap(cell) and link.key_of(cell) != link.key_of(written[first]):
            yield row, cell, written[first]
