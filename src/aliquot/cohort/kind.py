"""A kind of data, as a study reads it.

Every command imports the kinds, for their settings. So a kind imports what a method needs in that method.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from aliquot.study.kinds import Traits, traits_of
from aliquot_scorer.io.table import Table

if TYPE_CHECKING:  # these import the settings, which import the kinds
    import numpy as np
    from numpy.typing import NDArray

    from aliquot.cohort.cohort import Cohort, View
    from aliquot.cohort.source import PreparedSamples, Source
    from aliquot.study.folder import StudyFolder
    from aliquot.study.settings import Settings
    from aliquot.targets.base import Part
    from aliquot_scorer.arrays import IntArray


FoundFiles = dict[Path, dict[str, Path]]  # samples' files, each with the files for other columns of its row


class Clue(NamedTuple):
    """Why `init` takes a file for one of a kind."""

    reason: str
    is_certain: bool = False  # a format says so, which outweighs any other kind's guess


class Contents(NamedTuple):
    """The names in a file that a sample sheet describes."""

    samples: Sequence[str]  # spelt as in the sheet's first column, where that has them
    features: Sequence[str]


class Origin(NamedTuple):
    """Where some samples come from."""

    study: "StudyFolder"
    cohort: "Cohort"
    view: str
    rows: "IntArray"


class Kind(Traits, ABC):
    """Its traits, and two methods that it must have. The other methods are for what few kinds have."""

    @abstractmethod
    def read(self, source: "Source") -> "PreparedSamples":
        """Prepare the samples that the labelled rows stand for."""

    @abstractmethod
    def recognise(self, sheet: Table, matrix: Path | None) -> Clue | None:
        """`sheet` has the labels. `matrix` is the file that it describes, if it is a sample sheet."""

    def read_labelled(self, path: Path, name: str, settings: "Settings") -> tuple[Table, str | None] | None:
        """A row for each sample and the format's title, where formats of its own can hold the labels."""
        return None

    def samples_among(self, files: Sequence[Path], top: Path) -> FoundFiles:
        """Those of the files in and below `top` that a manifest would list."""
        return {}

    def contents(self, source: "Source") -> Contents:
        """Of the file that the source's sheet describes. A kind that `has_sample_sheets` needs it."""
        raise NotImplementedError

    def feature_names(self, sheet: Table) -> list[str]:
        """The names of such a format's features, which are not among the sheet's columns."""
        return []

    def specimen_column(self, settings: "Settings") -> str | None:
        """The column whose repeated values mark rows that `read` averages."""
        return None

    def is_pooled_by_default(self) -> bool:
        """Whether a patient's samples are as a rule parts of one measurement, so that `init` pools them."""
        return False

    def lists_several(self, sheet: Table, row: int, folder: Path, settings: "Settings") -> bool:
        """Whether this row stands for several samples of each of its patients. Such a kind needs it."""
        return False

    def samples_in(self, source: "Source") -> Sequence[int | None]:
        """How many samples each row stands for, or None. It is asked of rows that are left out unprepared."""
        if (column := self.specimen_column(source.study.settings)) is None:
            return [1] * len(source.sheet)
        firsts: dict[str | int, int] = {}
        names = enumerate(source.sheet.text(column))
        return [int(firsts.setdefault(name or row, row) == row) for row, name in names]

    def is_too_large_to_copy(self, file: Path) -> bool:
        """Whether `init` leaves a listed file where it is."""
        return False

    def adopt_own_files(self, draft: "StudyFolder", settings: "Settings") -> dict[tuple[str, ...], str]:
        """Bring what its options name into a new study. Returns the settings that change by that."""
        return {}

    def pins(self, study: "StudyFolder") -> list[str]:
        """The hashes of what its options name, which DVC may not see."""
        return []

    def check_effects(self, settings: "Settings", cohort: "Cohort") -> None:
        """Refuse those of its options that have no effect on this cohort."""
        return

    def perturbed(self, samples: "View", origin: Origin) -> Iterator[tuple[str, "View"]]:
        """The samples as real use may change them. Each change's name follows "with"."""
        return iter(())

    def pictures(self, origin: Origin) -> "list[NDArray[np.uint8]]":
        """A small RGB image of each sample, if its inputs `has_pictures`."""
        return []

    def most_perturbed(self, view: "View") -> int:
        """How many samples it can perturb in a second or two."""
        return 200

    def augmentation(self, samples: int) -> "tuple[Part, ...]":
        """The steps with which `auto` starts every pipeline, so that its models withstand such changes."""
        return ()


def kind_named(name: str) -> Kind:
    return cast(Kind, traits_of(name))
