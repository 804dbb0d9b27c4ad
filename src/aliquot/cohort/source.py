"""What a kind of data is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aliquot.cohort.cohort import Exclusion, Finding, View
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Compute, ThisMachine
from aliquot_scorer.arrays import IntArray, StrArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Preparation


class NoFeatures(InputError):
    """A file has no column to learn from, which is no fault in one that only gives the labels."""


@dataclass(frozen=True)
class Source:
    """The labelled rows of a table, manifest or sample sheet. Each array has one entry per row."""

    study: StudyFolder
    path: Path  # the data file: the sheet itself, or the matrix that a sample sheet describes
    name: str  # what its user calls that file
    whole_sheet: Table  # with the rows that are left out
    sheet: Table
    ids: NDArray[np.object_]  # the id, else the `file`, else the patient, else a `Place`: the row
    patients: StrArray
    stratum_names: tuple[str, ...]
    strata: IntArray  # not the outcome itself, which no reader may use
    features: tuple[int, ...]  # the sheet's columns that have no role and are not excluded
    frozen: Preparation | None = None  # for an external cohort: make one view, with this preparation
    may_use_cluster: bool = False

    @property
    def compute(self) -> Compute:
        """The workers that a reader may use."""
        compute = self.study.settings.compute
        return compute if self.may_use_cluster else ThisMachine(jobs=compute.jobs)

    def exclusion(self, position: int, reason: str, sample: str | None = None) -> Exclusion:
        """Records that a row of the sheet, or one of the samples that it stands for, is left out."""
        return Exclusion(int(self.sheet.rows[position]), str(sample or self.ids[position]), reason)

    def file_exclusion(self, position: int, reason: str) -> Exclusion:
        """The same of a listed file that would have given some number of samples."""
        return replace(self.exclusion(position, reason), samples=None)


@dataclass(frozen=True)
class PreparedSamples:
    """The prepared samples. A row of the sheet may give several, or none and an exclusion."""

    views: Mapping[str, View]
    positions: IntArray  # each sample's position in `Source.sheet`
    ids: Sequence[str] | None = None  # by default the rows' ids; repeated ones get `#1`, `#2`, ...
    patients: Sequence[str] | None = None  # by default the rows' patients
    exclusions: Sequence[Exclusion] = ()
    findings: Sequence[Finding] = ()
    details: object = None  # of the type that the kind's traits state
    are_blocks: bool = False  # then the next two are as in `Cohort`
    rare_cells: IntArray | None = None
    block_details: Mapping[str, object] = field(default_factory=dict)
