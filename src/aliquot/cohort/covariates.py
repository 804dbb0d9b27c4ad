"""Finding the columns under `data.covariates`, which become a block of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from aliquot.cohort.block_files import BlockSource, with_data
from aliquot.cohort.roles import matches
from aliquot.cohort.source import Source
from aliquot_scorer.errors import InputError, listing, suggestion
from aliquot_scorer.io.cells import key
from aliquot_scorer.kinds import PLAIN
from aliquot_scorer.kinds.base import COVARIATES, Preparation
from aliquot_scorer.kinds.named import MissingInputs


def with_covariates(files: Mapping[str, BlockSource], patterns: Sequence[str]) -> dict[str, BlockSource]:
    """The covariates first. They are no features of their own file any more."""
    found = {name: [_columns(file.source, each) for each in patterns] for name, file in files.items()}
    holder = next((name for name, columns in found.items() if all(columns)), None)
    if holder is None:
        raise _not_found(files, patterns, found)
    positions, file = sorted({at for columns in found[holder] for at in columns}), files[holder]
    names = [file.source.sheet.header[at] for at in positions]
    rest = {name: _without(each, names) for name, each in files.items()}
    return {COVARIATES: _as_table(file, positions), **rest}


def frozen_covariates(files: Mapping[str, BlockSource], frozen: Preparation) -> BlockSource | None:
    """Of the first file that has them all. None if no file has any."""
    names = frozen.columns().names
    lacking = {name: [n for n in names if file.source.sheet.find(n) is None] for name, file in files.items()}
    best = min(lacking, key=lambda name: len(lacking[name]))
    if len(lacking[best]) == len(names):
        return None
    if lacking[best]:
        raise MissingInputs(files[best].source.sheet.name, lacking[best])
    return _as_table(files[best], (), frozen)


def check_settled(source: Source, names: Sequence[str], reasons: str) -> None:
    """A column that was asked for by name must not be dropped with a mere note."""
    asked = set(map(key, source.study.settings.data.covariates)) - set(map(key, names))
    if dropped := [name for at in source.features if key(name := source.sheet.header[at]) in asked]:
        raise InputError(f"{source.name}: {listing(dropped)} cannot be covariates. {reasons}")


def _columns(source: Source, pattern: str) -> list[int]:
    """A column's own name outweighs a pattern under `data.exclude`. A pattern takes only features."""
    data, sheet = source.study.settings.data, source.sheet
    if (position := sheet.find(pattern)) is None:
        return [at for at in source.features if matches(sheet.header[at], [pattern])]
    if key(pattern) in map(key, data.naming_columns()):
        raise InputError(
            f"{pattern!r} is the label, or names samples or patients, so it can be no covariate."
        )
    if key(pattern) in map(key, data.exclude):
        raise InputError(f"`data.covariates` and `data.exclude` both name {pattern!r}. Remove one.")
    return [position]


def _not_found(
    files: Mapping[str, BlockSource], patterns: Sequence[str], found: Mapping[str, list[list[int]]]
) -> InputError:
    sheets = [file.source.sheet for file in files.values()]
    for at, pattern in enumerate(patterns):
        if not any(columns[at] for columns in found.values()):
            return InputError(
                f"{' and '.join(dict.fromkeys(sheet.name for sheet in sheets))}: no column is named like "
                f"{pattern!r}, which `data.covariates` names. "
                f"{suggestion(pattern, [column for sheet in sheets for column in sheet.header])}"
            )
    return InputError("The columns under `data.covariates` lie in several files. Put them in one.")


def _as_table(file: BlockSource, positions: Sequence[int], frozen: Preparation | None = None) -> BlockSource:
    source = file.source
    study = with_data(source.study, kind=PLAIN, samples=None)
    return replace(
        file,
        source=replace(source, study=study, name=source.sheet.name, features=tuple(positions), frozen=frozen),
    )


def _without(file: BlockSource, names: Sequence[str]) -> BlockSource:
    header, taken = file.source.sheet.header, set(map(key, names))
    features = tuple(at for at in file.source.features if key(header[at]) not in taken)
    return replace(file, source=replace(file.source, features=features))
