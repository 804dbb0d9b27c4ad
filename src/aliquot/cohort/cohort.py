"""The cohort: what ingest hands to every later stage."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar, cast

import numpy as np

from aliquot.study.kinds import Traits, traits_of
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
from aliquot_scorer.kinds.base import Preparation

if TYPE_CHECKING:
    from aliquot.evidence.scores import Labels
    from aliquot.targets.base import Target
    from aliquot.targets.classes.target import Classes

Details = TypeVar("Details")
_ROW_NAME = re.compile(r"(?:.*, )?row \d+")


@dataclass(frozen=True)
class View:
    """One way to prepare the samples, and its result."""

    preparation: Preparation
    matrix: FloatArray  # samples x columns; NaN is a gap
    measured: FloatArray | None = (
        None  # a row for each sample: what `with_usual` and `unfamiliar_reasons` read
    )
    warnings: Mapping[int, str] = field(
        default_factory=dict
    )  # rows that are unfamiliar to any model, and why

    def take(self, rows: IntArray) -> "View":
        warnings = {at: self.warnings[row] for at, row in enumerate(rows.tolist()) if row in self.warnings}
        measured = None if self.measured is None else self.measured[rows]
        return View(self.preparation, self.matrix[rows], measured, warnings)


@dataclass(frozen=True)
class Exclusion:
    row: int
    id: str
    reason: str  # the same words for the same cause, so that causes can be counted
    samples: int | None = 1  # that a listed file stands for; None if only its analysis would tell


@dataclass(frozen=True)
class Finding:
    """Something that a reader of the results should know."""

    message: str
    urgent: bool = False  # belongs on the report's first screen, and qualifies its verdict
    on_screen_only: bool = False  # it tells of a few patients, so `check` prints it and nothing stores it
    notable: bool = False  # on the first screen too, but too slight to qualify the verdict


@dataclass(frozen=True)
class Cohort:
    kind: str
    target: "Target"
    labels: "Labels"
    ids: StrArray
    rows: IntArray  # each sample's 0-based data row; the samples of one listed file share it
    patients: StrArray
    views: Mapping[str, View]
    sites: StrArray | None = None
    subgroups: Mapping[str, StrArray] = field(default_factory=dict)
    exclusions: tuple[Exclusion, ...] = ()
    findings: tuple[Finding, ...] = ()
    details: object = None  # of the type that its kind states
    rare_cells: IntArray | None = None  # the row and column of each rare level that became a gap
    identified: BoolArray | None = None  # false where the id only says where the sample stood: `row 269`
    units: StrArray | None = None  # each sample's, unless `decision.unit` is the sample itself
    comparators: StrArray | None = None  # samples x `data.comparators`; a gap is empty
    block_details: Mapping[str, object] = field(default_factory=dict)  # `details`, for `blocks.block_cohort`

    @property
    def traits(self) -> Traits:
        return traits_of(self.kind)

    @property
    def classes(self) -> tuple[str, ...]:
        """For what applies to classes alone. With another target, this fails."""
        return cast("Classes", self.target).classes

    @cached_property
    def strata(self) -> IntArray:
        return self.target.strata(self.labels)

    @property
    def left_out(self) -> Counter[str]:
        """How many samples each reason cost."""
        return Counter(each.reason for each in self.exclusions for _ in range(each.samples or 0))

    @property
    def files_left_out(self) -> Counter[str]:
        """The same of listed files, such as slides, whose samples were never counted."""
        return Counter(each.reason for each in self.exclusions if each.samples is None)

    def details_as(self, form: type[Details]) -> Details | None:
        return self.details if isinstance(self.details, form) else None

    def for_storage(self) -> Self:
        return replace(self, findings=tuple(each for each in self.findings if not each.on_screen_only))

    @cached_property
    def unit_numbers(self) -> IntArray:
        """The units as the numbers 0, 1, ..."""
        return (
            np.arange(len(self.ids)) if self.units is None else np.unique(self.units, return_inverse=True)[1]
        )

    @cached_property
    def groups(self) -> IntArray:
        """The patients as the numbers 0, 1, ..."""
        names, firsts, groups = np.unique(self.patients, return_index=True, return_inverse=True)
        if not all(map(_ROW_NAME.fullmatch, names)):
            return groups
        # A title or a blank line changes the rows' names, and must not change the folds.
        return np.argsort(np.argsort((self.rows[firsts] + 1).astype(str), kind="stable"))[groups]
