"""The spectra that the rows of a wide table, a manifest or a sample sheet stand for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from aliquot.cohort.cohort import Finding
from aliquot.cohort.exclusions import refuse_idle_exclusions
from aliquot.cohort.files import listed_path
from aliquot.cohort.source import Source
from aliquot_scorer.errors import Faults, InputError, listing, suggestion
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.io.manifest import members
from aliquot_scorer.kinds.spectra.preparation import SpectraPreparation
from aliquot_scorer.kinds.spectra.readers import Spectra, read_axis, stream_spectra
from aliquot_scorer.kinds.spectra.readers.choice import chosen
from aliquot_scorer.kinds.spectra.readers.spectra import numbered_ids
from aliquot_scorer.kinds.spectra.readers.wide import axis_columns, wide_spectra


@dataclass
class Measured:
    """Spectra in order, under the ids that the cohort gives them."""

    parts: list[Spectra] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # each spectrum's row of the sheet
    ids: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def measure(source: Source) -> Measured:
    is_by_name = source.sheet.name != source.name
    if not is_by_name and (source.sheet.find("file") is None or _has_axis(source)):
        return _wide(source)
    if source.frozen is None:
        refuse_idle_exclusions(source.study.settings.data)
    return _by_name(source) if is_by_name else _listed(source)


def _column(source: Source) -> str | None:
    if isinstance(source.frozen, SpectraPreparation):
        return source.frozen.column
    return source.study.settings.prepare.spectra.column


def _has_axis(source: Source) -> bool:
    return len(axis_columns(source.sheet.header).positions) > len(source.sheet.header) / 2


def _wide(source: Source) -> Measured:
    sheet, ids = source.sheet, source.ids.tolist()
    spectra = wide_spectra(sheet, ids)
    points = set(axis_columns(sheet.header, sheet.decimal).positions)
    if source.frozen is None and (withheld := sorted(points - set(source.features))):
        raise InputError(
            f"{sheet.name}: the settings exclude, or give a role to, the wavenumbers "
            f"{listing(sheet.header[at] for at in withheld)}. Use prepare.spectra.crop instead."
        )
    unused = [sheet.header[at] for at in source.features if at not in points and sheet.is_named(at)]
    findings = [Finding(f"Only wavenumbers are features; not used: {listing(unused)}.")] if unused else []
    return Measured([spectra], list(range(len(sheet))), ids, findings)


def named_spectra(source: Source) -> Iterator[Spectra]:
    choice = _column(source) or "*"  # the sheet says which are samples
    return stream_spectra(source.path, source.name, id_column=source.study.settings.data.id, column=choice)


def _by_name(source: Source) -> Measured:
    """One file of named spectra, and a sample sheet that lists the names."""
    named: dict[str, Spectra] = {}
    for spectrum in (spectrum for part in named_spectra(source) for spectrum in part.blocks(1)):
        if named.setdefault(key(spectrum.ids[0]), spectrum) is not spectrum:
            raise InputError(f"{source.name} has two spectra named {spectrum.ids[0]!r}. Rename one.")
    ids, faults = source.ids.tolist(), Faults()
    for row, name in enumerate(ids):
        if key(name) not in named:
            faults.add(
                f"{source.sheet.where(row)}: {source.name} has no spectrum named {name!r}. "
                "`data.id` should be the column of names. "
                + suggestion(name, (spectrum.ids[0] for spectrum in named.values()))
            )
    faults.stop()
    matched = [named.pop(key(name)) for name in ids]
    unused = listing(spectrum.ids[0] for spectrum in named.values())
    findings = [Finding(f"The sample sheet gives no class to the spectra {unused}.")] if named else []
    return Measured(matched, list(range(len(ids))), ids, findings)


def _listed(source: Source) -> Measured:
    sheet, measured = source.sheet, Measured()
    files = sheet.text("file")
    axes, choices = (
        [""] * len(sheet) if sheet.find(column) is None else sheet.text(column)
        for column in ("axis", "spectra")
    )
    axis_in = cache(read_axis)

    @lru_cache(maxsize=8)
    def spectra_in(path: Path, name: str, axis_file: tuple[Path, str] | None) -> list[Spectra]:
        axis = axis_in(*axis_file) if axis_file else None
        parts, unread = list[Spectra](), Faults()
        for member in members(path, name, axis_file[0] if axis_file else None):
            with unread.noted():
                parts += stream_spectra(*member, axis, column=_column(source))
        unread.stop()
        return parts

    taken: dict[tuple[Path, str], int] = {}

    def add(row: int, name: str) -> None:
        path = listed_path(source, row)
        axis_file = None if is_gap(axes[row]) else (listed_path(source, row, "axis"), axes[row])
        parts = spectra_in(path, name, axis_file)
        if not is_gap(choices[row]):
            parts = list(chosen(parts, choices[row], sheet.where(row, sheet.position("spectra"))))
        ids = [id_ for part in parts for id_ in part.ids]
        for id_ in ids:
            if (first := taken.setdefault((path.resolve(), id_.removeprefix(name)), row)) != row:
                raise InputError(
                    f"{sheet.where(row)} lists the spectrum {id_!r}, as row {sheet.lines[first]} does. "
                    "List it once; a column 'spectra' shares a file out among rows, as in `1-3`."
                )
        if source.ids[row] != name or not all(id_.startswith(name) for id_ in ids):
            ids = numbered_ids(str(source.ids[row]), len(ids))
        measured.parts += parts
        measured.positions += [row] * len(ids)
        measured.ids += ids

    faults = Faults()
    for row, name in enumerate(files):
        with faults.noted():
            add(row, name)
    faults.stop()
    if others := sorted({title for part in measured.parts for title in part.passed_over}):
        message = f"Not taken for samples: the files' {listing(others)}. `prepare.spectra.column` chooses."
        measured.findings.append(Finding(message))
    return measured
