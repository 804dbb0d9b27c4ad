"""Whatever holds samples, as batches: JSON, files, folders, manifests, and tables already in memory."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePath

from aliquot_scorer.errors import Faults, InputError, listing
from aliquot_scorer.io import manifest
from aliquot_scorer.io.cells import is_gap, key
from aliquot_scorer.io.limits import check_file
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Batch, NamedFile, Preparation, Sample, joined
from aliquot_scorer.kinds.named import sample_id, sample_ids
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.names import Place, in_file
from aliquot_scorer.pool import CUT_SHORT
from aliquot_scorer.units import UNIT

Paths = str | PathLike[str] | Mapping[str, str | PathLike[str]]  # one, or one for each block
_ONLY_SAMPLE = re.compile(r"^(Sample|The request, row) 1\b")


class _Path(str):
    """A unit that is named after its folder or slide."""

    __slots__ = ()


class _Contradiction(InputError):
    """In what was asked, so no sample is to blame and none is refused for it."""


@dataclass(frozen=True)
class Item:
    """A file, or what one row of a manifest says of one."""

    path: Path
    name: str
    axis: NamedFile | None = None
    id: str | None = None  # the manifest's
    choice: tuple[str, str] | None = None  # which of its spectra, and where that is written
    fault: str | None = None  # why it cannot be read, if that is known beforehand
    about: Mapping[str, str | None] = field(default_factory=dict)  # as in `Batch`, for all its samples
    holder: str | None = None  # the unit of its samples, unless a column or the caller names another


@dataclass(frozen=True)
class Intake:
    preparation: Preparation
    reading: Reading
    unit: str | None = None  # of every sample, as the caller declares
    passed_over: list[str] = field(
        default_factory=list
    )  # files in a unit's folder that training had beside it
    unused: list[str] = field(default_factory=list)  # files of blocks that the model does not read

    def samples(self, samples: Sequence[Sample]) -> Batch:
        reading, prepare = self.reading, self.preparation.from_samples
        if not (reading.keep_going or reading.asked_id or reading.patient or reading.site or reading.units):
            return prepare(samples)
        cells = reading.naming_cells(samples)
        if column := reading.asked_id:
            ids = [_asked_name(sample, column, row) for row, sample in enumerate(samples)]
        else:
            ids = reading.sample_names(cells, len(samples))

        def alone(row: int) -> Batch:
            try:
                return prepare([samples[row]])
            except InputError as error:
                raise InputError(_ONLY_SAMPLE.sub(rf"\1 {row + 1}", str(error))) from None

        each = ((name, partial(alone, row)) for row, name in enumerate(ids))
        batch = reading.together_or_alone(partial(prepare, samples), each)
        about = reading.about_cells(cells) | reading.about_units(samples)
        return self.in_units(
            Batch(ids, batch.matrix, batch.unfamiliar, batch.refusals, reading.keep_going, about)
        )

    def in_units(self, batch: Batch, holder: str | None = None) -> Batch:
        """With each sample's unit: the caller's, else the one that it names, else `holder`."""
        if not self.reading.units:
            return batch
        named = batch.about.get(UNIT)
        if self.unit:
            if others := {name for name in named or () if name and key(name) != key(self.unit)}:
                raise _Contradiction(
                    f"All samples are declared to be of {self.unit!r}, but the input names "
                    f"{listing(sorted(others))}. Leave out the unit, and each of those gets its own answer."
                )
        elif named or not holder:
            return batch
        return replace(batch, about={**batch.about, UNIT: [self.unit or str(holder)] * len(batch.ids)})

    def of_path(self, path: Paths, axis: str | PathLike[str] | None = None) -> Iterator[Batch]:
        names = [f"{block}={own}" for block, own in path.items()] if isinstance(path, Mapping) else [path]
        items = self.items(
            [(Path(each), str(each)) for each in names], (Path(axis), str(axis)) if axis else None
        )
        return (batch for item in items for batch in self.batches(item, len(items) > 1))

    def items(self, paths: Sequence[NamedFile], axis: NamedFile | None = None) -> list[Item]:
        """The files that local paths stand for. Never for uploads, whose manifest could name any file."""
        items: list[Item] = []
        preparation = self.preparation
        seeks_axes = preparation.traits.takes_axis and not axis
        beside = preparation.axis_finder(None) if seeks_axes else None
        for path, name in paths:
            try:
                if not path.is_dir():
                    check_file(path, name)
                if preparation.traits.has_manifests and (
                    sheet := manifest.read_manifest(path, name, preparation.is_manifest)
                ):
                    items += self.listed(sheet, path.parent, axis)
                else:
                    find = preparation.axis_finder(path) if seeks_axes and path.is_dir() else beside
                    members = manifest.members(path, name, axis[0] if axis else None)
                    found = _without_axes([self._with_axis(Item(*member, axis), find) for member in members])
                    items += [
                        self.held(item, _placed(item.path), path.is_dir())
                        for item in self._measured(found, path)
                    ]
            except InputError as error:
                items.append(self._faulty(name, None, error))
        return shortened(_without_axes(items) if seeks_axes else items)

    def _with_axis(self, item: Item, find: Callable[[Path, str], Path | None] | None) -> Item:
        try:
            axis = find and find(item.path, item.name)
        except InputError as error:
            return replace(self._faulty(item.name, None, error), path=item.path)
        return replace(item, axis=(axis, axis.name)) if axis else item

    def _measured(self, members: list[Item], given: Path) -> list[Item]:
        """Where training read one file of each folder, a folder's other files are passed over."""
        wanted = self.reading.units and self.reading.units.file_name
        if not (given.is_dir() and any(item.path.name == wanted for item in members)):
            return members
        self.passed_over.extend(item.name for item in members if item.path.name != wanted)
        return [item for item in members if item.path.name == wanted]

    def all_faults(self, first: InputError, paths: Sequence[NamedFile], axis: NamedFile | None) -> InputError:
        """With the others that these paths hold. Slides, which take minutes, are not read again."""
        lenient = replace(self, reading=replace(self.reading, keep_going=True), passed_over=[], unused=[])
        faults, known = Faults(), tuple(str(first).splitlines())
        try:
            faults.add(first)
            for item in lenient.items(paths, axis):
                if item.fault or not self.preparation.has_maps(item.path, item.name):
                    with faults.noted():
                        reasons = (why for batch in lenient.batches(item) for why in batch.refusals.values())
                        lines = (line for reason in reasons for line in reason.splitlines())
                        faults.extend(line for line in lines if not line.startswith(known))
            faults.stop()
        except InputError as error:
            return error
        return first

    def held(self, item: Item, place: PurePath, is_folder_given: bool) -> Item:
        """With its slide, or its folder if training had one for each unit. Loose files declare nothing."""
        if not (names := self.reading.units):
            return item
        is_as_in_training = names.by_folder and (is_folder_given or place.name == names.file_name)
        if self.preparation.has_maps(item.path, item.name) and not is_as_in_training:
            return replace(item, holder=_Path(place.as_posix()))
        if is_as_in_training and place.parent.name:
            return replace(item, holder=_Path(place.parent.as_posix()))
        return item

    def listed(self, sheet: Table, folder: Path, axis: NamedFile | None = None) -> Iterator[Item]:
        """Each row of a manifest."""
        if axis and sheet.find("axis") is not None:
            raise InputError(f"{sheet.name} has a column 'axis', so {axis[1]} has no effect. Leave it out.")
        ids = replace(self.reading, patient=None).names(sheet, sample_ids(sheet, self.reading.study_id))
        files, axes, choices = (
            [""] * len(sheet) if sheet.find(column) is None else sheet.text(column)
            for column in (manifest.FILE, "axis", "spectra")
        )
        about = self.reading.about_rows(sheet)
        matches, seen = Counter(lines := sheet.lines.tolist()), Counter[int]()
        for row, name in enumerate(files):
            given = None if isinstance(ids[row], Place) or ids[row] == name else ids[row]
            told = {topic: cells[row] for topic, cells in about.items()}
            try:
                path, its_axis = manifest.existing(sheet, folder, row, sheet.position(manifest.FILE)), axis
                if not is_gap(axes[row]):
                    its_axis = manifest.existing(sheet, folder, row, sheet.position("axis")), axes[row]
                choice = None if is_gap(choices[row]) else (choices[row], sheet.where(row))
                item = Item(path, name, its_axis, given or name, choice, about=told)
                if given and matches[lines[row]] > 1:  # a glob's files share their row's id
                    seen[lines[row]] += 1
                    item = replace(item, id=f"{given}#{seen[lines[row]]}", about={**told, "listed_as": given})
                if UNIT in told or sheet.find(manifest.PATIENTS) is not None:
                    yield item
                elif given:
                    yield replace(item, holder=given)
                else:
                    yield self.held(item, _placed(path / "*" if path.is_dir() else path), path.is_dir())
            except InputError as error:
                yield replace(self._faulty(name or ids[row], given or name, error), about=told)

    def _faulty(self, name: str, given: str | None, error: InputError) -> Item:
        if not self.reading.keep_going:
            raise error
        return Item(Path(), name, id=given, fault=str(error))

    def batches(self, item: Item, is_one_of_several: bool = False) -> Iterator[Batch]:
        if item.axis and not self.preparation.traits.takes_axis:
            raise InputError(
                f"{item.axis[1]} is given as an axis, but the model takes no spectra. Leave it out."
            )
        done = 0
        try:
            if item.fault:
                raise InputError(item.fault)
            for batch in self._listed(item) if item.id else self._read(item):
                done += len(batch.ids)
                ids = [in_file(name, item.name) for name in batch.ids] if is_one_of_several else batch.ids
                yield self.in_units(replace(batch, ids=ids, keeps_going=self.reading.keep_going), item.holder)
        except InputError as error:
            if not self.reading.keep_going or isinstance(error, _Contradiction):
                raise
            rest = f" Only its first {done:,} samples were read." if done else ""
            refusal = self.reading.refusal(item.id or Place(item.name), f"{error}{rest}")
            if self.reading.units:
                about = {
                    UNIT: [item.about.get(UNIT) or (item.holder and str(item.holder))],
                    CUT_SHORT: [
                        item.name if rest or self.preparation.has_maps(item.path, item.name) else None
                    ],
                }
                refusal = self.in_units(replace(refusal, about=about if any(about[UNIT]) or rest else {}))
            yield refusal

    def _read(self, item: Item) -> Iterator[Batch]:
        return self.preparation.from_files([(item.path, item.name)], self.reading, item.axis)

    def _listed(self, item: Item) -> Iterator[Batch]:
        """A manifest's row, whose samples take its id as they do in training."""
        reading = replace(self.reading, asked_id=None)
        files = manifest.members(item.path, item.name, item.axis[0] if item.axis else None)
        batch = joined(list(self.preparation.from_files(files, reading, item.axis, item.choice)))
        if item.id == item.name:
            ids = [in_file(name, item.name) for name in batch.ids]
        elif len(batch.ids) == 1:
            ids = [str(item.id)]
        elif all(name.startswith(f"{item.name}_x") for name in batch.ids):  # tiles keep their corner
            ids = [f"{item.id}{name.removeprefix(item.name)}" for name in batch.ids]
        else:
            ids = [f"{item.id}#{number + 1}" for number in range(len(batch.ids))]
        told = (
            item.about if ids == [item.id] or item.id == item.name else {**item.about, "listed_as": item.id}
        )
        about: dict[str, list[str | None]] = {
            topic: [cell] * len(ids) for topic, cell in told.items() if cell
        }
        yield replace(batch, ids=ids, about={**batch.about, **about})


def _asked_name(sample: Sample, column: str, row: int) -> str:
    if column not in sample:
        raise InputError(f"Sample {row + 1} has no {column!r}, which was named as the id.")
    return sample_id({"id": sample[column]}, None, row)


def _placed(file: Path) -> Path:
    """In its folder, however that was written. A link stays where it is, as many may lead to one store."""
    return file.parent.resolve() / file.name


def _without_axes(items: list[Item]) -> list[Item]:
    axes = {item.axis[0] for item in items if item.axis}
    return [item for item in items if item.id or item.path not in axes or item.axis]


def shortened(items: list[Item]) -> list[Item]:
    """A folder's or slide's unit goes by its last name, unless another has the same."""
    names = {item.holder: item.holder.rpartition("/")[2] for item in items if isinstance(item.holder, _Path)}
    uses = Counter(map(key, names.values()))
    return [
        replace(item, holder=names[item.holder] if uses[key(names[item.holder])] == 1 else str(item.holder))
        if isinstance(item.holder, _Path)
        else item
        for item in items
    ]
