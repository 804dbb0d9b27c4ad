"""What every kind of per-sample preparation offers to training and to the scorer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.io.manifest import lists_files
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.request import RequestSchema

if TYPE_CHECKING:
    from aliquot_scorer.kinds.reading import Reading

Sample = Mapping[str, Any]
NamedFile = tuple[Path, str]  # where it is, and what its user calls it
COVARIATES = "covariates"  # the block of the columns under `data.covariates`


@dataclass(frozen=True)
class Columns:
    """What the columns of a matrix mean. Indicator columns repeat the name of the column they encode."""

    names: tuple[str, ...]
    categorical: BoolArray  # the column holds the codes 0, 1, ... of unordered levels
    axis: FloatArray | None = None  # each column's wavenumber, while the columns are a spectrum
    titles: Mapping[str, str] = field(default_factory=dict)  # a name for people, such as a gene's
    blocks: tuple[str, ...] | None = None  # each column's block; "" for one that is made of several
    block_axis: FloatArray | None = None  # the blocks' wavenumbers, NaN elsewhere, for `take` to restore
    # Columns that mean nothing singly, as an embedding's, each with the name of what they make up.
    wholes: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def numeric(cls, names: Sequence[str]) -> Self:
        return cls(tuple(names), np.zeros(len(names), dtype=bool))

    def take(self, positions: IntArray) -> Self:
        axis = None if self.axis is None else self.axis[positions]
        names = tuple(self.names[position] for position in positions)
        blocks = self.blocks and tuple(self.blocks[position] for position in positions)
        block_axis = None if self.block_axis is None else self.block_axis[positions]
        if block_axis is not None and len(set(blocks or ())) == 1 and not np.isnan(block_axis).any():
            axis = block_axis
        categorical = self.categorical[positions]
        return replace(
            self, names=names, categorical=categorical, axis=axis, blocks=blocks, block_axis=block_axis
        )

    def derived(self, names: Sequence[str]) -> Self:
        """New numeric columns that are made of these, and so stay in their block if they have but one."""
        sources = set(self.blocks or ())
        block = next(iter(sources)) if len(sources) == 1 else ""
        return replace(self.numeric(names), blocks=(block,) * len(names) if sources else None)

    def by_block(self) -> dict[str, IntArray]:
        """Each block's positions, in their order. Empty for a study without blocks."""
        blocks = np.array(self.blocks or (), dtype=str)
        return {name: np.flatnonzero(blocks == name) for name in dict.fromkeys(self.blocks or ())}

    @cached_property
    def parts(self) -> list[tuple[IntArray, Self]]:
        """Each block's positions and columns."""
        return [(positions, self.take(positions)) for positions in self.by_block().values()]

    def title(self, name: str) -> str:
        return self.titles.get(name, name)


@dataclass(frozen=True)
class Batch:
    """Prepared samples. `unfamiliar` maps a row to why it is unlike training, such as an unknown code."""

    ids: list[str]  # a `Place` for a sample that was given none
    matrix: FloatArray  # samples x columns; NaN is a gap
    unfamiliar: Mapping[int, str] = field(default_factory=dict)
    refusals: Mapping[int, str] = field(default_factory=dict)  # rows that hold nothing to score, and why
    keeps_going: bool = False  # a row that the model gives no number for is refused too, and no error
    # What the input says of each sample besides: its "patient", its "site", and a manifest's id, "listed_as".
    about: Mapping[str, list[str | None]] = field(default_factory=dict)

    def take(self, rows: Sequence[int]) -> Self:
        unfamiliar, refusals = (
            {new: reasons[old] for new, old in enumerate(rows) if old in reasons}
            for reasons in (self.unfamiliar, self.refusals)
        )
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            matrix=self.matrix[list(rows)],
            unfamiliar=unfamiliar,
            refusals=refusals,
            about={topic: [cells[row] for row in rows] for topic, cells in self.about.items()},
        )


def joined(batches: Sequence[Batch]) -> Batch:
    ids: list[str] = []
    unfamiliar, refusals = {}, {}
    for batch in batches:
        for row, reason in batch.unfamiliar.items():
            unfamiliar[len(ids) + row] = reason
        for row, refusal in batch.refusals.items():
            refusals[len(ids) + row] = refusal
        ids += batch.ids
    matrix = np.concatenate([batch.matrix for batch in batches])
    about = {
        topic: [cell for batch in batches for cell in batch.about.get(topic) or [None] * len(batch.ids)]
        for topic in {topic for batch in batches for topic in batch.about}
    }
    return Batch(ids, matrix, unfamiliar, refusals, all(batch.keeps_going for batch in batches), about)


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    levels: tuple[str, ...] | None = None  # of a category; a value's code is its position here
    exact: bool = False  # another spelling of a level is another level


@dataclass(frozen=True, kw_only=True)
class InputTraits:
    """What a kind's raw samples are like. None has a default: a new kind must decide each."""

    extra: str | None  # of the scorer's package, which its steps need
    modules: tuple[str, ...]  # what that extra installs
    are_named: bool  # a sample is one named value for each column
    are_unchanged: bool  # and a number is prepared as it is
    are_quick: bool  # to prepare, so that a small request needs no thread
    has_manifests: bool  # a table with a column `file` may list the samples
    takes_axis: bool  # a second file may give the axis
    whole_sample: str | None  # the field that holds all of a sample, unless its values are named
    has_pictures: bool  # a sample is an image, which `Preparation.picture` draws
    invitation: str  # what the page asks for
    formats: str  # and in which forms


class Preparation(msgspec.Struct, frozen=True, dict=True, tag_field="kind"):
    """The steps that look at one sample only, with all that ingest settled for them.

    It is stored in the bundle's manifest, so it never holds a training row.
    """

    traits: ClassVar[InputTraits]
    # What to do about a sample, or a whole file, that is unlike training.
    advice: ClassVar[str] = "check the units, and that each value is in its own column"

    def columns(self) -> Columns:
        raise NotImplementedError

    def request_schema(self) -> RequestSchema:
        raise NotImplementedError

    def from_samples(self, samples: Sequence[Sample]) -> Batch:
        """Prepare samples as JSON gives them. A sample without an `id` is named by its position."""
        raise NotImplementedError

    def from_values(self, values: list[Any]) -> FloatArray | None:
        """A quicker way, for named values in the columns' order, row after row. It may change the list.

        None if they need `from_samples`, as a number in a text or a fault does.
        """
        return None

    def from_file(self, path: Path, name: str, reading: "Reading | None" = None) -> Iterator[Batch]:
        """Prepare a file in batches of bounded size. `name` is what its user calls it."""
        raise NotImplementedError

    def from_files(
        self,
        files: Sequence[NamedFile],
        reading: "Reading",
        axis: NamedFile | None = None,
        choice: tuple[str, str] | None = None,
    ) -> Iterator[Batch]:
        """A manifest's `choice` among their samples comes with the place where it is written."""
        for file in files:
            yield from self.from_file(*file, reading)

    def attachments(self) -> dict[str, str]:
        """The large files that its steps read, each with its SHA-256. They travel in its folder."""
        return {}

    def load(self) -> None:
        """Read those files now, as a scorer must go on answering if they are deleted."""

    def is_manifest(self, table: Table) -> bool:
        return self.traits.has_manifests and lists_files(table)

    def axis_finder(self, top: Path | None) -> Callable[[Path, str], Path | None]:
        """What finds a local file's axis: beside it, or as far up as `top`. Asked only if it `takes_axis`."""
        raise NotImplementedError

    def changes_scale(self) -> bool:
        """Whether a prepared number may differ from the one that was given."""
        return not self.traits.are_unchanged

    def as_given(self, matrix: FloatArray) -> FloatArray:
        """Prepared rows of named values, back on the scale of the file."""
        return matrix

    def prepared_scale(self) -> str | None:
        """What people call the scale that `as_given` undoes."""
        return None

    def picture(self, path: Path, name: str, sample: str | None) -> bytes:
        """A PNG of the file's sample with this id. A kind that `has_pictures` needs it."""
        raise NotImplementedError

    def has_rows(self, table: Table) -> bool:
        """Whether the table's rows, and not its columns, are the samples."""
        return True

    def from_table(self, table: Table) -> Batch:
        raise NotImplementedError

    def from_rows(self, table: Table, reading: "Reading") -> Batch:
        """A sample, or with `keep_going` a refusal, for each row."""
        return reading.table(table, self.from_table)

    def narrowed(self, used: IntArray) -> Self | None:
        """A preparation that asks only for the `used` columns; None if a sample is indivisible."""
        return None

    def levels(self) -> dict[str, tuple[str, ...]]:
        """Each categorical column's levels. A value's code is its position among them."""
        return {}

    def with_inputs(self, changed: Mapping[str, Input]) -> Self:
        """With other levels for these categories. A kind that has `levels` needs it."""
        raise NotImplementedError

    def without_ranges(self) -> Self:
        """Without any range of training values, for a cohort so small that they would tell on a patient."""
        return self

    def with_usual(self, measured: FloatArray | None, groups: IntArray) -> Self:
        """With what these training samples are like, whatever the view. `groups` are their patients."""
        return self

    def unfamiliar_reasons(self, matrix: FloatArray, measured: FloatArray | None) -> dict[int, str]:
        """Why samples are unlike training as a whole. Its batches' `unfamiliar` must hold the same."""
        return {}

    def lacking(self, matrix: FloatArray) -> dict[int, tuple[str, ...]]:
        """The blocks that rows lack, if it has blocks."""
        return {}

    def why_lacking(self, names: tuple[str, ...]) -> str | None:
        """Why a sample without these blocks is unlike training, if it is."""
        return None

    def offsets(self, matrix: FloatArray, centre: FloatArray) -> FloatArray | None:
        """How far each sample lies from the mean one, if this kind has one direction in which it drifts."""
        return None

    def offset_in_words(self, offset: float) -> str | None:
        """What to do if many samples share this offset. None if it is too small to matter."""
        return None

    def has_maps(self, path: Path, name: str) -> bool:
        """Whether the file's samples have places, so that `write_maps` can draw their results."""
        return False

    def write_maps(self, path: Path, results: Sequence[Any], folder: Path) -> str | None:
        """Write the maps of the file's results, and say so."""
        raise NotImplementedError
