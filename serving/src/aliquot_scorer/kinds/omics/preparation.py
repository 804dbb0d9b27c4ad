"""Abundances of proteins or other analytes, on a log scale, with gaps where nothing was detected."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError, RefusedRows
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Batch, Columns, Input, InputTraits, Preparation, Sample
from aliquot_scorer.kinds.named import MissingInputs
from aliquot_scorer.kinds.omics.readers.matrix import Matrix
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.kinds.table.request import NamedValuesSchema
from aliquot_scorer.names import called

LARGEST_PANEL = 100  # up to here every analyte must be present; a larger search never finds the same list
_BATCH_CELLS = 1_000_000
_NO_LIMIT = 1e30
_LEAST_OFFSET = 0.2  # in log2; runs of one assay differ by less


class Analyte(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    low: float  # whole numbers around its prepared training values
    high: float
    detected: float  # the share of training samples that had a value
    title: str = ""


class Scale(msgspec.Struct, frozen=True):
    is_logged: bool  # the file's values are logarithms already, or too small to need it
    zero_is_gap: bool
    is_signed: bool = True  # training had negative values, as logarithms may

    def check(self, values: FloatArray, samples: Sequence[str], analytes: Sequence[str], holder: str) -> None:
        """A negative abundance is a code or a slip, or shows another scale. It is no gap."""
        if self.is_logged or not (is_negative := values < 0).any():
            return
        firsts = {row: is_negative[row].argmax() for row in np.flatnonzero(is_negative.any(axis=1)).tolist()}
        raise RefusedRows(
            {
                row: f"{holder}, {called(samples[row])}: {analytes[at]!r} is {values[row, at]:g}, but an "
                "abundance that is not logged cannot be negative. Correct it, or empty the cell if nothing "
                "was detected."
                for row, at in firsts.items()
            }
        )

    def apply(self, values: FloatArray) -> FloatArray:
        if self.is_logged:
            return np.where(values == 0, np.nan, values) if self.zero_is_gap else values
        if self.zero_is_gap:
            return np.log2(np.where(values > 0, values, np.nan))
        return np.log2(np.maximum(values, 0) + 1)

    def undo(self, values: FloatArray) -> FloatArray:
        return values if self.is_logged else np.exp2(values) - (not self.zero_is_gap)


class OmicsPreparation(Preparation, frozen=True, tag="omics"):
    traits: ClassVar[InputTraits] = InputTraits(
        extra=None,
        modules=(),
        are_named=True,
        are_unchanged=False,
        are_quick=True,
        has_manifests=False,
        takes_axis=False,
        whole_sample=None,
        has_pictures=False,
        invitation="Drop a table here, or choose one",
        formats="A matrix, or a search engine's protein report",
    )

    advice: ClassVar[str] = "check the kind of specimen, the assay and its normalisation"

    analytes: tuple[Analyte, ...]
    scale: Scale
    covariates: tuple[Input, ...] = ()  # other columns of a wide table, which follow the analytes unscaled
    quantity: str | None = None
    id_column: str | None = None
    censored_as_limit: bool = False

    def columns(self) -> Columns:
        others = TablePreparation(self.covariates).columns()
        return Columns(
            (*(analyte.name for analyte in self.analytes), *others.names),
            np.concatenate([np.zeros(len(self.analytes), dtype=bool), others.categorical]),
            titles={analyte.name: analyte.title for analyte in self.analytes if analyte.title},
        )

    def request_schema(self) -> NamedValuesSchema:
        return NamedValuesSchema(self.columns().names, self.levels())

    def levels(self) -> dict[str, tuple[str, ...]]:
        return {item.name: item.levels for item in self.covariates if item.levels}

    def with_inputs(self, changed: Mapping[str, Input]) -> Self:
        covariates = tuple(changed.get(item.name, item) for item in self.covariates)
        return msgspec.structs.replace(self, covariates=covariates)

    def without_ranges(self) -> Self:
        analytes = (msgspec.structs.replace(item, low=-_NO_LIMIT, high=_NO_LIMIT) for item in self.analytes)
        return msgspec.structs.replace(self, analytes=tuple(analytes))

    def narrowed(self, used: IntArray) -> Self:
        size = len(self.analytes)
        analytes = tuple(self.analytes[position] for position in used if position < size)
        covariates = tuple(self.covariates[position - size] for position in used if position >= size)
        return msgspec.structs.replace(self, analytes=analytes, covariates=covariates)

    def from_samples(self, samples: Sequence[Sample]) -> Batch:
        if all(sample.keys() >= self._names for sample in samples):
            return self._scaled(self._as_named.from_samples(samples), self._everything, "The request")
        offered = list(dict.fromkeys(name for sample in samples for name in sample))
        found = self._find(offered, "The request")
        reader = self._reader([offered[position] for position in found.values()])
        if len(self.analytes) > LARGEST_PANEL:
            undetected = dict.fromkeys(item.name for item in reader.inputs[: len(found)])
            samples = [{**undetected, **sample} for sample in samples]
        return self._scaled(reader.from_samples(samples), found, "The request")

    def from_file(self, path: Path, name: str, reading: Reading | None = None) -> Iterator[Batch]:
        # Imported late: every command loads this module, and few read such a file.
        from aliquot_scorer.kinds.omics.readers.export import Known
        from aliquot_scorer.kinds.omics.readers.formats import open_export
        from aliquot_scorer.kinds.omics.readers.plain import read_matrix

        reading = reading or Reading.of(self)
        known = Known(analytes=self._spellings, quantity=self.quantity)
        export, kind = open_export(path, name, known, reading.keep_going)
        if kind is None and self.has_rows(export.first):
            yield from (self.from_rows(table, reading) for table in export.blocks())
            return
        reading.refuse_asked_id(name)
        matrix = kind.read(export) if kind else read_matrix(export.sound_blocks(), self.quantity)
        size = max(1, _BATCH_CELLS // len(self._names))

        def prepared(start: int, rows: IntArray) -> Batch:
            runs = [matrix.runs[start + row] for row in rows]
            return self.from_matrix(replace(matrix, runs=runs, values=matrix.values[start + rows]), name)

        for start in range(0, len(matrix.runs), size):
            yield reading.sound(matrix.runs[start : start + size], partial(prepared, start))

    def changes_scale(self) -> bool:
        return not self.scale.is_logged

    def as_given(self, matrix: FloatArray) -> FloatArray:
        size = len(self.analytes)
        with np.errstate(over="ignore"):  # a bundle without ranges has none that are finite
            return np.hstack([self.scale.undo(matrix[:, :size]), matrix[:, size:]])

    def prepared_scale(self) -> str | None:
        return None if self.scale.is_logged else "log₂"

    def has_rows(self, table: Table) -> bool:
        """Whether the table's columns, and not its rows, are the analytes."""
        return any(not self._spellings.isdisjoint(_parts(column)) for column in table.header)

    def from_table(self, table: Table) -> Batch:
        found = self._find(table.header, table.name)
        batch = self._reader([table.header[position] for position in found.values()]).from_table(table)
        return self._scaled(batch, found, table.name)

    def from_matrix(self, matrix: Matrix, name: str) -> Batch:
        if self.covariates:
            raise MissingInputs(name, [item.name for item in self.covariates])
        found = self._find(matrix.analytes, name)
        return self._scaled(Batch(matrix.runs, matrix.values[:, list(found.values())]), found, name)

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.columns().names)

    @cached_property
    def _everything(self) -> range:
        return range(len(self.analytes))

    @cached_property
    def _spellings(self) -> frozenset[str]:
        names = (*self._names, *(analyte.title for analyte in self.analytes))
        return frozenset(part for name in names for part in (key(name), *_parts(name)) if part)

    @cached_property
    def _as_named(self) -> TablePreparation:
        return self._reader([analyte.name for analyte in self.analytes])

    @cached_property
    def _usual(self) -> FloatArray:
        return np.array([(item.low, item.high, item.detected) for item in self.analytes]).reshape(-1, 3).T

    def _reader(self, names: Sequence[str]) -> TablePreparation:
        return TablePreparation(
            (*map(Input, names), *self.covariates), self.id_column, self.censored_as_limit
        )

    def _find(self, names: Sequence[str], holder: str) -> dict[int, int]:
        """Each analyte's position among `names`: by its name, else its leading accession, else its gene."""
        offers: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            offers[name].append(position)
        for analyte in self.analytes:
            if len(offers.get(analyte.name, ())) > 1:
                raise InputError(f"{holder} has {analyte.name!r} more than once. Keep one.")
        found = {at: offers[item.name][0] for at, item in enumerate(self.analytes) if item.name in offers}
        if len(found) < len(self.analytes):
            self._find_loosely(found, names)
        absent = [item.name for at, item in enumerate(self.analytes) if at not in found]
        if len(absent) > (0 if len(self.analytes) <= LARGEST_PANEL else len(self.analytes) / 2):
            raise MissingInputs(holder, absent)
        return found

    def _find_loosely(self, found: dict[int, int], names: Sequence[str]) -> None:
        """Searches group proteins differently. A match counts only if it is the one match on both sides."""
        for ours, theirs in (
            (lambda item: [key(item.name)], lambda at: [key(names[at])]),
            (lambda item: _parts(item.name)[:1], lambda at: _parts(names[at])),
            (lambda item: _parts(item.name), lambda at: _parts(names[at])[:1]),
            # A row under another accession is another isoform, whatever its gene.
            (lambda item: _parts(item.title)[:1], lambda at: _parts(names[at])[:1]),
        ):
            offers = defaultdict(set)
            for position in set(range(len(names))) - set(found.values()):
                for spelling in theirs(position):
                    offers[spelling].add(position)
            choices = {
                at: set().union(*(offers.get(spelling, ()) for spelling in ours(item)))
                for at, item in enumerate(self.analytes)
                if at not in found
            }
            claims = Counter(position for positions in choices.values() for position in positions)
            for at, positions in choices.items():
                if len(positions) == 1 and claims[position := positions.pop()] == 1:
                    found[at] = position

    def _scaled(self, batch: Batch, found: Collection[int], holder: str) -> Batch:
        """`batch` holds the `found` analytes as written, then the covariates."""
        if not self.scale.is_logged and np.count_nonzero((given := batch.matrix[:, : len(found)]) < 0):
            self.scale.check(given, batch.ids, [self.analytes[at].name for at in found], holder)
        if found is self._everything and not self.covariates:
            matrix = self.scale.apply(batch.matrix)
            return Batch(batch.ids, matrix, self.unfamiliar(matrix))
        size = len(self.analytes)
        matrix = np.full((len(batch.ids), size + len(self.covariates)), np.nan)
        matrix[:, list(found)] = self.scale.apply(batch.matrix[:, : len(found)])
        matrix[:, size:] = batch.matrix[:, len(found) :]
        return Batch(batch.ids, matrix, {**batch.unfamiliar, **self.unfamiliar(matrix[:, :size])})

    def unfamiliar_reasons(self, matrix: FloatArray, measured: FloatArray | None) -> dict[int, str]:
        return self.unfamiliar(matrix[:, : len(self.analytes)])

    def offsets(self, matrix: FloatArray, centre: FloatArray) -> FloatArray | None:
        """The mean excess of a sample's analytes: on a log scale, a factor that they share."""
        excess = (matrix - centre)[:, : len(self.analytes)]
        return np.nansum(excess, axis=1) / np.maximum((~np.isnan(excess)).sum(axis=1), 1)

    def offset_in_words(self, offset: float) -> str | None:
        if self.scale.is_logged:
            size = f"{abs(offset):.2g} {'higher' if offset > 0 else 'lower'} than in training"
        elif abs(offset) >= _LEAST_OFFSET:
            size = f"{2 ** min(offset, 1000):.2g} times those of training"
        else:
            return None
        return f"their values are about {size}: check the dilution and the normalisation"

    def unfamiliar(self, values: FloatArray) -> dict[int, str]:
        """Why rows of prepared abundances look like failed runs, or are on another scale."""
        unfamiliar = self._off_scale(values)
        if self.scale.is_logged and not self.scale.is_signed:
            for row in np.flatnonzero((values < 0).any(axis=1)).tolist():
                name = self.analytes[(values[row] < 0).argmax()].name
                unfamiliar.setdefault(row, f"{name!r} is negative, and no value in training was")
        return unfamiliar

    def _off_scale(self, values: FloatArray) -> dict[int, str]:
        low, high, detected = self._usual
        if np.count_nonzero((values >= low) & (values <= high)) == values.size:
            return {}
        present = values.shape[1] - np.isnan(values).sum(axis=1)
        below, above = (values < low).sum(axis=1), (values > high).sum(axis=1)
        is_empty = present < detected.sum() / 3
        # One analyte far out of range may be the disease; most of three or more are not.
        is_off = np.maximum(below, above) > np.maximum(present / 2, 2)
        expected = "logarithms" if self.scale.is_logged else "abundances that are not logged"
        return {
            row: f"only {present[row]} of {values.shape[1]} analytes were detected"
            if is_empty[row]
            else f"most values are far {'lower' if below[row] > above[row] else 'higher'} than in training, "
            f"which had {expected}"
            for row in np.flatnonzero(is_empty | is_off).tolist()
        }


def _parts(name: str) -> list[str]:
    """The accessions of a group, `P1;P2`, or of a FASTA name, `sp|P1|X_HUMAN`."""
    members = [member.strip() for member in key(name).split(";")]
    return [member.split("|")[1] if member[:3] in ("sp|", "tr|") else member for member in members if member]
