"""How a caller wants samples read: what names them, and whether a bad one stops the rest."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import UNSET

from aliquot_scorer.arrays import IntArray
from aliquot_scorer.errors import InputError, RefusedRows
from aliquot_scorer.io.cells import is_gap
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Batch, Preparation, Sample, joined
from aliquot_scorer.kinds.named import cell_text, cell_texts, sample_ids
from aliquot_scorer.names import Place, row_names
from aliquot_scorer.units import UNIT, UnitNames

Cells = Mapping[str, Sequence[Any]]  # each sample's value under a key, or UNSET; no key that all lack


@dataclass(frozen=True)
class Reading:
    width: int  # of a prepared sample
    keep_going: bool = False
    asked_id: str | None = None  # a column that the caller chose, and that must be there
    study_id: str | None = None
    patient: str | None = None  # names a sample that has no id
    site: str | None = None
    units: UnitNames | None = None  # if the samples are to be pooled
    has_unit_key: bool = False

    @classmethod
    def of(cls, preparation: Preparation) -> "Reading":
        return cls(len(preparation.columns().names), study_id=getattr(preparation, "id_column", None))

    def refuse_asked_id(self, name: str) -> None:
        if self.asked_id:
            raise InputError(
                f"{name} has no row for each sample, so no column {self.asked_id!r} can name them. "
                "Leave out the id."
            )

    def names(self, table: Table, found: Sequence[str]) -> list[str]:
        """`found` are the names that the rows have without the caller's choice and the patient."""
        if self.asked_id:
            given = table.text(self.asked_id)
            return [cell or row for cell, row in zip(given, table.row_names(), strict=True)]
        if not self.patient or (position := table.find(self.patient)) is None:
            return list(found)
        return [
            patient if patient and isinstance(name, Place) else name
            for name, patient in zip(found, table.text(position), strict=True)
        ]

    def about_rows(self, table: Table) -> dict[str, list[str | None]]:
        about = {
            topic: _known(table.text(position))
            for topic, column in (("patient", self.patient), ("site", self.site))
            if column and (position := table.find(column)) is not None
        }
        if self.units and self.units.column and (position := table.find(self.units.column)) is not None:
            about[UNIT] = list(map(self.units.in_cell, table.text(position)))
        return about

    def naming_keys(self) -> list[str]:
        """The keys of a sample that say whose it is."""
        return list(dict.fromkeys(filter(None, ("id", self.study_id, self.patient, self.site))))

    def naming_cells(self, samples: Sequence[Sample]) -> Cells:
        keys = (key for key in self.naming_keys() if any(key in sample for sample in samples))
        return {key: [sample.get(key, UNSET) for sample in samples] for key in keys}

    def sample_names(self, cells: Cells, count: int) -> list[str]:
        """Each one's `id`, else the study's id, else its patient, else its place."""
        given = cells.get("id")
        if others := cells.get(self.study_id or ""):
            pairs = zip(given or others, others, strict=True)
            given = [other if own is UNSET else own for own, other in pairs]
        names = cell_texts(given) if given else None
        if names and all(names):
            return names
        if patients := cells.get(self.patient or ""):
            names = _first_given(names, cell_texts(patients))
        return _first_given(names, row_names(count))

    def about_cells(self, cells: Cells) -> dict[str, list[str | None]]:
        topics = (("patient", self.patient), ("site", self.site))
        return {topic: _known(cell_texts(cells[key])) for topic, key in topics if key and key in cells}

    def about_units(self, samples: Sequence[Sample]) -> dict[str, list[str | None]]:
        if self.units and any(units := [self._unit(self.units, sample) for sample in samples]):
            return {UNIT: units}
        return {}

    def _unit(self, names: UnitNames, sample: Sample) -> str | None:
        given = sample.get(UNIT) if self.has_unit_key else None
        if isinstance(given, list | dict | bool):
            raise InputError(f"A sample's {UNIT!r} is a name. Give a text or a number.")
        (own,) = _known([cell_text(given)])
        return own or (names.in_cell(cell_text(sample.get(names.column))) if names.column else None)

    def table(
        self, table: Table, prepare: Callable[[Table], Batch], found: Sequence[str] | None = None
    ) -> Batch:
        """One sample for each row."""
        ids = self.names(table, sample_ids(table, self.study_id) if found is None else found)
        batch = self.sound(
            ids, lambda rows: prepare(table if len(rows) == len(table) else table.take(rows)), table.faults
        )
        return replace(batch, about=self.about_rows(table))

    def sound(
        self, ids: list[str], prepare: Callable[[IntArray], Batch], faults: Mapping[int, str] | None = None
    ) -> Batch:
        """Prepare the rows together, as they show each other's decimal mark, less those that are refused."""
        refusals, rows = dict(faults or {}), np.arange(len(ids))
        matrix, unfamiliar = np.full((len(ids), self.width), np.nan), {}
        while len(rows := np.setdiff1d(rows, list(refusals))):
            try:
                batch = prepare(rows)
            except RefusedRows as error:
                if not self.keep_going:
                    raise
                refusals |= {int(rows[row]): why for row, why in error.reasons.items()}
                continue
            matrix[rows] = batch.matrix
            unfamiliar = {int(rows[row]): why for row, why in batch.unfamiliar.items()}
            refusals |= {int(rows[row]): why for row, why in batch.refusals.items()}
            break
        return Batch(ids, matrix, unfamiliar, refusals, self.keep_going)

    def together_or_alone(
        self, together: Callable[[], Batch], alone: Iterable[tuple[str, Callable[[], Batch]]]
    ) -> Batch:
        """For samples that depend on no other: if they fail together, each is tried by its name."""
        try:
            return together()
        except InputError:
            if not self.keep_going:
                raise
        batches = []
        for name, prepare in alone:
            try:
                batches.append(replace(prepare(), ids=[name]))
            except InputError as error:
                batches.append(self.refusal(name, str(error)))
        return joined(batches)

    def refusal(self, name: str, reason: str) -> Batch:
        return Batch([name], np.full((1, self.width), np.nan), {}, {0: reason}, True)


def _first_given(names: list[str] | None, others: list[str]) -> list[str]:
    return [name or other for name, other in zip(names, others, strict=True)] if names else others


def _known(cells: list[str]) -> list[str | None]:
    gaps = set(filter(is_gap, set(cells)))
    return [None if cell in gaps else cell for cell in cells]
