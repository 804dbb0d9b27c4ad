"""A file of abundances, opened once: formats look at its beginning, and one of them reads the rest."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from aliquot_scorer.errors import Faults
from aliquot_scorer.io.rows import Row, read_rows
from aliquot_scorer.io.table import Table, first_rows, tables_from_rows
from aliquot_scorer.kinds.omics.readers.matrix import Matrix


@dataclass(frozen=True)
class Known:
    """What a study or a bundle can tell of a file. Samples and analytes are spelled by `key`."""

    label: str | None = None
    columns: Collection[str] = ()  # that the study names, its label among them
    samples: Collection[str] = ()  # of a sample sheet
    analytes: Collection[str] = ()  # of a model
    quantity: str | None = None


class Export:
    def __init__(
        self,
        path: Path,
        name: str,
        known: Known,
        keep_going: bool = False,
        needed: Callable[[list[str]], list[str]] = list,
    ) -> None:
        self.name, self.known, self._keep_going = name, known, keep_going
        self._expect = known.analytes or known.columns
        self.separator, rest = read_rows(path, name, self._expect, needed)
        self.head = first_rows(rest)
        self.rows: Iterator[Row] = chain(self.head, rest)

    @cached_property
    def _tables(self) -> Iterator[Table]:
        return tables_from_rows(self.rows, self.separator, self.name, self._expect, self._keep_going)

    @cached_property
    def first(self) -> Table:
        """The first block below a plain header. Once it is asked for, `rows` is spent."""
        return next(self._tables)

    def blocks(self) -> Iterator[Table]:
        return chain([self.first], self._tables)

    def sound_blocks(self) -> Iterator[Table]:
        """Where a row is no sample, one that cannot be read would be missing from them all."""
        faults = Faults()
        for block in self.blocks():
            faults.extend(block.faults.values())
            if not faults:
                yield block
        faults.stop()

    def tables(self, header: Row, body: Iterable[Row]) -> Iterator[Table]:
        """Blocks of the rows that a format has cut out."""
        return tables_from_rows(chain([header], body), self.separator, self.name, header[1][:1])


class Format(NamedTuple):
    title: str
    fits: Callable[[Export], bool]
    read: Callable[[Export], Matrix]
    has_analytes_in_rows: bool = False  # below a plain header, so that there is no room for labels
