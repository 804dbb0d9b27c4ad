"""Reading a study's blocks, each by its own kind, and joining them to the labelled rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aliquot.cohort.block_files import PATTERNS, BlockSource, open_block, with_data, with_patterns_of
from aliquot.cohort.blocks import composed, side_by_side
from aliquot.cohort.cohort import Cohort, Exclusion, Finding
from aliquot.cohort.covariates import check_settled, frozen_covariates, with_covariates
from aliquot.cohort.kind import kind_named
from aliquot.cohort.rarity import without_rarities
from aliquot.cohort.roles import check_patterns
from aliquot.cohort.source import NoFeatures, PreparedSamples, Source
from aliquot.study.data import MAIN
from aliquot.targets.base import Target
from aliquot_scorer.arrays import IntArray
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.kinds.base import COVARIATES
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation
from aliquot_scorer.kinds.named import MissingInputs


class _ReadBlock(NamedTuple):
    file: BlockSource
    samples: PreparedSamples

    @property
    def kind(self) -> str:
        return self.file.source.study.settings.data.kind


def read_samples(source: Source, target: Target, files: Mapping[str, str]) -> PreparedSamples:
    """`files` are those of the blocks under `data.blocks`, as far as this cohort has them."""
    data, frozen = source.study.settings.data, source.frozen
    if isinstance(frozen, BlocksPreparation):
        return _joined(source, target, _read_frozen(source, frozen, files))
    if frozen or not (data.blocks or data.covariates):
        return kind_named(data.kind).read(source)
    return _joined(source, target, dict(_read(source, files)))


def _own_file(source: Source) -> BlockSource:
    kind = kind_named(source.study.settings.data.kind)
    columns = [*source.sheet.header, *kind.feature_names(source.sheet)]
    return BlockSource(source, [[row] for row in range(len(source.sheet))], columns)


def _read(source: Source, files: Mapping[str, str]) -> Iterator[tuple[str, _ReadBlock]]:
    data, own = source.study.settings.data, _own_file(source)
    main = MAIN if data.kind in data.blocks else data.kind
    if data.samples and any(getattr(data, setting) for setting in PATTERNS):
        own = replace(own, columns=[*own.columns, *kind_named(data.kind).contents(source).features])
    opened = {main: replace(own, source=with_patterns_of(source, own.columns))}
    opened |= {name: open_block(source, name, file) for name, file in files.items()}
    columns = [*data.blocks, *(column for file in opened.values() for column in file.columns)]
    check_patterns(columns, data, source.sheet.name + ", with its blocks," * bool(files))
    if data.covariates:
        opened = with_covariates(opened, data.covariates)
    for name, file in opened.items():
        try:
            samples = kind_named(file.source.study.settings.data.kind).read(file.source)
        except NoFeatures:
            # It holds the labels, or has given all that it had to the covariates.
            holds_covariates = data.covariates and file.source.sheet is opened[COVARIATES].source.sheet
            if name == COVARIATES or not (name == main or holds_covariates):
                raise
            continue
        if not len(samples.positions):
            cause = f" (such as: {samples.exclusions[-1].reason})" if samples.exclusions else ""
            raise InputError(f"{file.source.name}: every sample was left out{cause}. Check the file.")
        if name == COVARIATES:
            names = next(iter(samples.views.values())).preparation.columns().names
            check_settled(file.source, names, " ".join(each.message for each in samples.findings))
        yield name, _ReadBlock(file, samples)


def _read_frozen(
    source: Source, frozen: BlocksPreparation, files: Mapping[str, str]
) -> dict[str, _ReadBlock]:
    data, blocks = source.study.settings.data, {}
    opened = {MAIN: _own_file(source)}
    has_covariates = COVARIATES not in data.blocks and any(each.name == COVARIATES for each in frozen.blocks)
    wanted = {block.name for block in frozen.blocks}
    opened |= {
        name: open_block(source, name, file)
        for name, file in files.items()
        if has_covariates or name in wanted
    }
    for block in frozen.blocks:
        if block.name in data.blocks:
            file = opened.get(block.name)
        elif block.name == COVARIATES:
            file = frozen_covariates(opened, block.preparation)
        elif block.name in (MAIN, data.kind):
            file = opened[MAIN]
        else:
            raise InputError(f"The model reads the block {block.name!r}, which `data.blocks` does not name.")
        if file:
            own = replace(
                file.source, study=with_data(file.source.study, kind=block.kind), frozen=block.preparation
            )
            try:
                blocks[block.name] = _ReadBlock(replace(file, source=own), kind_named(block.kind).read(own))
            except MissingInputs as absent:
                raise MissingInputs(absent.holder, [block.prefix + name for name in absent.names]) from None
    return blocks


def _joined(source: Source, target: Target, blocks: dict[str, _ReadBlock]) -> PreparedSamples:
    data, frozen = source.study.settings.data, source.frozen
    if not frozen and blocks.keys() <= {COVARIATES}:
        raise InputError(
            f"{source.name} has nothing to learn from but the covariates. Remove `data.covariates`, or add "
            "a block."
        )
    held = {name: _samples_by_row(source, name, block) for name, block in blocks.items()}
    _refuse_ambiguity(source, blocks, held)
    # Covariates go with the samples of `data.path`, so without further files those are the cohort.
    decisive = [name for name in blocks if data.blocks or name != COVARIATES]
    keeps_all = bool(frozen and (data.blocks or not decisive))
    counts = [
        max((len(held[name][row]) for name in decisive), default=0) or keeps_all
        for row in range(len(source.sheet))
    ]
    positions = np.repeat(np.arange(len(counts)), counts)
    rows = {name: _in_turn(own, counts) for name, own in held.items()}
    own = next(
        (
            name
            for name, block in blocks.items()
            if block.file.source.path == source.path and name != COVARIATES
        ),
        None,
    )
    joined = PreparedSamples(
        {},
        positions,
        _ids(source, blocks, held, counts, own),
        _patients(source, positions, blocks[own].samples, rows[own]) if own else None,
        [*_exclusions(source, blocks, counts, own)],
        [*_findings(source, blocks)],
    )
    if isinstance(frozen, BlocksPreparation):
        views = {name: view for name, block in blocks.items() for view in block.samples.views.values()}
        whole = side_by_side(views, rows or {"": np.full(len(positions), -1)}, frozen)
        return replace(joined, views={"blocks": whole}, are_blocks=True)
    parts = {name: _common(block, target) for name, block in blocks.items()}
    cohort = composed(parts, rows=rows)
    rarities = dict.fromkeys(each for part in parts.values() for each in part.findings)
    return replace(
        joined,
        views=cohort.views,
        findings=[*joined.findings, *rarities],
        are_blocks=True,
        rare_cells=cohort.rare_cells,
        block_details=cohort.block_details,
    )


def _samples_by_row(source: Source, name: str, block: _ReadBlock) -> list[list[int]]:
    """For each labelled row, the block's samples that tell of it."""
    held: list[list[int]] = [[] for _ in range(len(source.sheet))]
    sheet, positions = block.file.source.sheet, block.samples.positions.tolist()
    for sample, position in enumerate(positions):
        for row in block.file.owners[position]:
            if held[row] and kind_named(block.kind).has_named_inputs:
                raise InputError(
                    f"{sheet.where(position)}: {block.file.source.ids[position]!r} is also in row "
                    f"{sheet.lines[positions[held[row][0]]]}, so it is unclear which is meant. Give the "
                    f"block {name!r} one row a sample, with the column `data.id` if a patient has several."
                )
            held[row].append(sample)
    return held


def _refuse_ambiguity(
    source: Source, blocks: Mapping[str, _ReadBlock], held: Mapping[str, list[list[int]]]
) -> None:
    for name, block in blocks.items():
        for position, rows in enumerate(block.file.owners):
            if len(rows) > 1 and len(held[name][rows[0]]) > 1:
                raise InputError(
                    f"{block.file.source.ids[position]!r} has several samples both in {source.sheet.name} "
                    f"and in {block.file.source.name}, so it is unclear which go together. Give both files "
                    "the column `data.id`. Or list each patient once, with the label, and make both blocks."
                )


def _in_turn(held: list[list[int]], counts: list[int]) -> IntArray:
    """A block with fewer samples of a row than another gives them over again."""
    turns = (
        own[turn % len(own)] if own else -1
        for own, count in zip(held, counts, strict=True)
        for turn in range(count)
    )
    return np.fromiter(turns, np.int64)


def _ids(
    source: Source,
    blocks: Mapping[str, _ReadBlock],
    held: Mapping[str, list[list[int]]],
    counts: list[int],
    own: str | None,
) -> list[str]:
    """A row's samples go by the names that `data.path` gives them, or else the block that has most."""
    names: list[str] = []
    for row, count in enumerate(counts):
        full = [
            name
            for name in (own, *blocks)
            if name and len(held[name][row]) == count and (name == own or count > 1)
        ]
        given = blocks[full[0]].samples.ids if full else None
        names += [source.ids[row]] * count if given is None else [given[at] for at in held[full[0]][row]]
    return names


def _patients(source: Source, positions: IntArray, own: PreparedSamples, rows: IntArray) -> list[str] | None:
    if own.patients is None:
        return None
    return [
        own.patients[row] if row >= 0 else str(source.patients[at])
        for at, row in zip(positions, rows, strict=True)
    ]


def _exclusions(
    source: Source, blocks: Mapping[str, _ReadBlock], counts: list[int], own: str | None
) -> Iterator[Exclusion]:
    """A row that stays in for another block's sake is not left out."""
    lost = list(blocks[own].samples.exclusions) if own else []
    if not source.study.settings.data.blocks:
        yield from lost
        return
    yield from (source.exclusion(row, "in no block") for row, count in enumerate(counts) if not count)


def _findings(source: Source, blocks: Mapping[str, _ReadBlock]) -> Iterator[Finding]:
    has_files = bool(source.study.settings.data.blocks)
    for name, (file, samples) in blocks.items():
        lead = f"Block {name!r}: " * has_files
        strays = [each.id for each in samples.exclusions if each.row < 0] * (
            name in source.study.settings.data.blocks
        )
        for finding in samples.findings:
            if not (strays and listing(strays) in finding.message):  # they are told of below
                yield replace(finding, message=lead + finding.message)
        lost = [each.reason for each in samples.exclusions if each.row >= 0] * (
            has_files and name != COVARIATES
        )
        for reason in dict.fromkeys(lost):
            yield Finding(f"{lead}{lost.count(reason):,} of its samples or files are not used: {reason}.")
        if file.strangers and (name != COVARIATES or name in source.study.settings.data.blocks):
            message = f"{lead}{len(file.strangers):,} of its names are not in {source.sheet.name}."
            yield Finding(message)
            yield Finding(
                f"{lead}not in {source.sheet.name}: {listing(file.strangers)}.", on_screen_only=True
            )


def _common(block: _ReadBlock, target: Target) -> Cohort:
    """The block's own samples, less what too few patients share."""
    source, positions = block.file.source, block.samples.positions
    patients = (
        source.patients[positions] if block.samples.patients is None else np.array(block.samples.patients)
    )
    cohort = Cohort(
        block.kind,
        target,
        source.strata[positions],
        positions.astype(str),
        positions,
        patients,
        block.samples.views,
        details=block.samples.details,
    )
    return without_rarities(cohort, source.name)
