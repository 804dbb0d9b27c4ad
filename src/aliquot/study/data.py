"""The `data` section: which files hold the cohort, and what their columns mean."""

import re
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from aliquot.study.section import SettingsGroup
from aliquot_scorer.kinds import KINDS, PLAIN
from aliquot_scorer.kinds.base import COVARIATES

if TYPE_CHECKING:
    KindName = str
else:
    KindName = Literal[KINDS]


def _as_list(value: object) -> list[object]:
    """YAML lets people write one value for a list, and reads the label `true` as a truth value."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, bool) else item for item in values if item is not None]


def _as_cells(value: object) -> list[object]:
    """As a file would spell what YAML has read as a truth value, a date or `null`."""
    values = value if isinstance(value, list | tuple) else [value]
    return ["" if item is None else str(item) if isinstance(item, bool | date) else item for item in values]


def _with_group(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    if not groups:
        raise ValueError("put brackets around the part to take out, as in '^(.+)_'")
    return pattern


Names = Annotated[list[str], BeforeValidator(_as_list)]
Cells = Annotated[list[str], Field(min_length=1), BeforeValidator(_as_cells)]
Pattern = Annotated[str, AfterValidator(_with_group)]


MAIN = "main"  # the block of `data.path`, if another has taken the name of its kind
_NO_BLOCKS = (MAIN, "id", "unit", "file", "axis", "sample")  # a request's own fields


def _block_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name) or name in _NO_BLOCKS:
        raise ValueError(
            f"a block's name is a word of letters, digits, - and _, and none of {', '.join(_NO_BLOCKS)}"
        )
    return name


class BlockFile(SettingsGroup):
    path: str
    """A wide table, a matrix or a manifest. It needs no labels."""
    kind: KindName = "table"
    """What its samples are."""
    id: str | None = None
    """Its column of ids or patients, if that is called otherwise than in `data.path`."""
    prepare: dict[str, Any] = {}
    """Keys of its kind's section under `prepare`, for this block alone."""
    external: dict[str, str] = {}
    """Name of an external cohort: its file of this block. A cohort without one lacks the block."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_path(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given


class Data(SettingsGroup):
    path: str
    """A wide table, an omics matrix, or a manifest whose `file` column points at spectra or images."""
    kind: KindName = "table"
    """What the samples are."""
    samples: str | None = None
    """A sample sheet that gives the labels of a matrix's samples."""
    added: Names = []
    """More files like `data.path`, whose patients join its own, such as each month's."""
    added_samples: dict[str, str] = {}
    """File: sample sheet, for each file under `data.added` that is a matrix without labels."""
    label: str
    """The column to predict. With `data.time`, the one that says whether the event was seen."""
    target: Literal["classes", "ordered", "number", "time"] = "classes"
    """What the outcome is: classes, ordered grades, a number, or the time to an event."""
    order: Names = []
    """For `ordered`: the grades, lowest first."""
    time: Names = Field([], max_length=2)
    """The column of follow-up times, or the columns of its first and last dates. Makes the target `time`."""
    horizons: Names = []
    """For `time`: when the risks are stated, in the unit of `data.time`, or in days for dates."""
    positive: Names = []
    """Label values that count as the positive class; all others are negative."""
    classes: dict[str, Names] = {}
    """Class name: its label values. Other rows are left out. `positive` may then name a class."""
    where: dict[str, Cells] = {}
    """Column: the value, or the values, that a row must have to be used. `null` is an empty cell."""
    id: str | None = None
    """The column that names each sample."""
    patient: str | None = None
    """The column that names the patient, who is never on both sides of a split."""
    patient_pattern: Pattern | None = None
    """A regular expression whose first group takes the patient out of the patient column."""
    independent_rows: bool = False
    """States that every row is another patient, although the ids look like replicates."""
    site: str | None = None
    """The column that names the hospital or batch. Adds leave-one-site-out validation."""
    subgroups: Names = []
    """Columns to report by. They stay features unless excluded."""
    covariates: Names = []
    """Columns, such as age and sex, that the other features must add to. Names or glob patterns."""
    blocks: dict[Annotated[str, AfterValidator(_block_name)], BlockFile] = {}
    """Name: a further file of any kind, joined on the id, else on the patient."""
    comparators: Names = []
    """Columns with an existing score or call, to compare the model with. They are no features."""
    exclude: Names = []
    """Glob patterns of columns that are not features."""
    keep: Names = []
    """Columns kept as features though they spell out the label, look like identifiers or are in `where`."""
    categorical: Names = []
    """Columns read as categories exactly as written, such as number codes or the genotypes `Aa` and `AA`."""
    censored_as_limit: bool = False
    """Reads `<0.01` as 0.01 and `>100` as 100, in training and in scoring. By default they are refused."""
    external: dict[str, str] = {}
    """Name: file of a cohort that the frozen bundle scores once."""
    external_samples: dict[str, str] = {}
    """Name: sample sheet of an external cohort whose file is a matrix without labels."""
    simulated: bool = False
    """Labels the report and the model card as made from simulated data."""

    @model_validator(mode="before")
    @classmethod
    def _time_implies_its_target(cls, given: Any) -> Any:
        return {"target": "time", **given} if isinstance(given, dict) and given.get("time") else given

    @model_validator(mode="after")
    def _blocks_fit(self) -> Self:
        if (own := self.blocks.get(COVARIATES)) and (self.covariates or own.kind != PLAIN):
            raise ValueError(f"the block {COVARIATES!r} is a table, and stands in place of data.covariates")
        if self.blocks and self.added:
            raise ValueError(
                "data.added does not go with data.blocks. Add the new patients' rows to each file"
            )
        return self

    def block_files(self, cohort: str | None = None) -> dict[str, str]:
        """Those of training, or those that an external cohort has."""
        files = {name: own.external.get(cohort) if cohort else own.path for name, own in self.blocks.items()}
        return {name: file for name, file in sorted(files.items()) if file}  # DVC sees no change of order

    def outcome_columns(self) -> list[str]:
        """All that the outcome is read from. None is ever a feature."""
        return [column for column in (self.label, *self.time) if column]

    def naming_columns(self) -> list[str]:
        """Those that tell a file's header from a title above it."""
        return [column for column in (*self.outcome_columns(), self.id, self.patient) if column]

    def sample_sheets(self) -> list[str]:
        return [*filter(None, [self.samples]), *self.added_samples.values(), *self.external_samples.values()]
