"""What each kind of data states of itself. Code outside a kind's folder asks these traits, never its name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from aliquot.study.data import Data
from aliquot.study.section import SettingsGroup
from aliquot_scorer.kinds.base import InputTraits, Preparation


class KindOptions(SettingsGroup):
    """A kind's section under `prepare`."""

    def idle(self, data: Data) -> Iterator[tuple[str, str]]:
        """Each of its keys that is set although nothing would read it, and why."""
        raise NotImplementedError


@dataclass(frozen=True)
class Entry:
    """A step or a model that `params.yaml` can name."""

    path: str  # imported only when a study uses it
    phrase: str  # how the report's methods paragraph says it
    costly: bool = False  # each fit is stored, for other stages and later runs
    targets: tuple[str, ...] = ()  # the only ones that it serves; none are named if it serves all
    loads: tuple[str, ...] = ()  # slow libraries that it imports only when it is fitted


@dataclass(frozen=True, kw_only=True)
class Traits:
    """None has a default: a new kind must decide each."""

    preparation: type[Preparation]  # its half in the scorer
    options: type[KindOptions] | None
    own_settings: tuple[str, ...]  # keys of other sections that no other kind reads
    steps: Mapping[str, Entry]  # its own fitted steps
    details: type | None  # a dataclass of arrays, which its reader leaves for its analyses

    has_sample_sheets: bool  # one file may hold the samples, and another their labels
    has_wide_tables: bool  # the file with the labels may hold the features too
    holds_analytes: bool  # so a column of long whole numbers is no record's number
    discards_freely: bool  # most of what is read may be blank, so what is left out is no loss
    allows_gaps: bool  # prepared rows may have gaps, so export checks the graph on such rows
    is_logged: bool  # prepared values are logarithms, so a difference is a fold change
    is_collinear: bool  # the columns are points of a curve; the portfolio then suits that
    imputation: Literal["median", "minimum"]  # what fills a gap for the portfolio's forest
    describes_inputs: bool  # the report tabulates every input

    samples: str  # what the report calls them
    feature: str  # and one column
    patient: str  # what a message calls the unit of a split
    values_note: str  # a sentence on how to read the features' values, or none
    input_phrase: str | None  # what the model card says that it takes, unless its columns say so

    @property
    def inputs(self) -> InputTraits:
        return self.preparation.traits

    @property
    def has_named_inputs(self) -> bool:
        return self.inputs.are_named


def traits_of(kind: str) -> Traits:
    return import_module(f"aliquot.kinds.{kind}").KIND
