"""The usual request to a model of a table, read with no dictionary for each sample.

It holds the model's inputs under their exact names, as numbers, nulls and known levels, and perhaps what
names a sample. For any other there is None, and the general way reads it or words its fault.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from operator import iadd
from typing import Any, TypeVar

import msgspec
from msgspec import UNSET

from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.scorer import Scorer

_MOST_FIELDS = 256  # msgspec seeks a key among all fields, unless the keys come in their order

Record = TypeVar("Record")  # one sample, with a field for each of its keys


class PlainSamples:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer, reading = scorer, scorer.intake().reading
        self._reading = reading if reading.patient or reading.site else Reading.of(scorer.preparation)
        self._inputs = scorer.columns.names
        self._told = self._reading.naming_keys()
        self._naming = [key for key in self._told if key not in self._inputs]
        self._keys = (*self._inputs, *self._naming)
        self._is_offered = scorer.preparation.from_values([]) is not None
        self._record = self._record_type()
        self._decoders: dict[Any, msgspec.json.Decoder[Any]] = {}

    def _record_type(self) -> Any:
        """The type that one sample is decoded as. None if there can be none."""
        if len(self._keys) > _MOST_FIELDS or not self._is_offered:
            return None
        levels = self._scorer.preparation.levels()
        kinds: list[Any] = [(Any if name in levels else float | None,) for name in self._inputs]
        kinds += [(Any, UNSET)] * len(self._naming)
        fields: list[Any] = [(f"field{number}", *kind) for number, kind in enumerate(kinds)]
        keys = {field[0]: key for field, key in zip(fields, self._keys, strict=True)}
        with suppress(ValueError):  # a name that JSON must escape
            return msgspec.defstruct("Record", fields, rename=keys, forbid_unknown_fields=True, gc=False)
        return None

    def decoded(self, body: bytes, message: Any) -> Any:
        """The body as a `message[Record]`, or None."""
        if self._record is None:
            return None
        if message not in self._decoders:
            self._decoders[message] = msgspec.json.Decoder(message[self._record])
        try:
            return self._decoders[message].decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None

    def of_records(self, records: list[Any]) -> Batch | None:
        return self.of_rows(map(msgspec.structs.astuple, records), self._keys)

    def of_rows(self, rows: Iterable[Sequence[Any]], names: Sequence[str]) -> Batch | None:
        """Each row has a value for each of `names`, which all differ."""
        if not self._is_offered:
            return None
        values: list[Any] = reduce(iadd, rows, [])
        names, width = list(names), len(names)
        given = {key: values[names.index(key) :: width] for key in self._told if key in names}
        cells = {key: own for key, own in given.items() if own[0] is not UNSET or own.count(UNSET) < len(own)}
        for key in self._naming:
            if key in given:
                del values[names.index(key) :: len(names)]
                names.remove(key)
        if tuple(names) != self._inputs:
            if sorted(names) != sorted(self._inputs):
                return None
            unordered, values, width = values, values.copy(), len(names)
            positions = {name: position for position, name in enumerate(names)}
            for column, name in enumerate(self._inputs):
                values[column::width] = unordered[positions[name] :: width]
        if (matrix := self._scorer.preparation.from_values(values)) is None:
            return None
        ids = self._reading.sample_names(cells, len(matrix))
        return Batch(ids, matrix, about=self._reading.about_cells(cells))
