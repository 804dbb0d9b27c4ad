"""Any table with a row for each sample and analyte, known by its columns' names or by its shape."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import is_counter, is_date, key
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix, run_name
from aliquot_scorer.kinds.omics.readers.pivot import Pivot

_WIDEST = 60
_FEWEST_UNNAMED_ANALYTES = 8  # fewer may be visits or tissues
_ROWS_LOOKED_AT = 50_000
_ID = r"(?:s|id|ids|name|names|symbol|groups?|accessions?|code|no|number)?"
_SAMPLE = re.compile(
    rf"(?:sample|specimen|run|(?:raw)?file|replicate|patient|subject|participant|donor|mouse|animal){_ID}"
    r"|id|usubjid|barcode"
)
_MOLECULE = re.compile(
    r"(?:analyte?|protein|gene|transcript|metabolite|compound|molecule|lipid|peptide|cytokine|biomarker|assay"
    rf"|uniprot|mirna){_ID}|accession"
)
_MEASURED = re.compile(rf"(?:feature|variable|marker|target|probe|test|parameter|param){_ID}|name|key")
_VALUE = re.compile(
    r"(?:log2?|log10|norm|normali[sz]ed|peak|total|protein|lfq)*(?:value|abundance|intensity|concentration"
    r"|conc|expression|quantity|area|count|level|result|signal|measurement|npx|rfu|mfi|tpm|fpkm|cpm|aval|wert)s?"
)
_OCCASION = re.compile(
    r"(?:visit|time|timepoint|day|week|month|(?:technical)?rep|(?:technical)?replicate)(?:id|no)?"
)


class _Roles(NamedTuple):
    sample: list[int]
    analyte: int
    values: list[int]  # more than one leaves the choice to the user


class _Shape:
    """Which columns of a table's first rows repeat, and which settle others."""

    def __init__(self, export: Export) -> None:
        first = export.first
        self._known = export.known
        self._table = first.take(np.arange(_ROWS_LOOKED_AT)) if len(first) > _ROWS_LOOKED_AT else first
        self._rows, self._columns = len(self._table), range(len(first.header))
        self._label = first.find(self._known.label) if self._known.label else None
        self._cells = [self._table.text(at) for at in self._columns]
        self._sets = list(map(set, self._cells))
        self._words = [re.sub(r"[(\[].*|[\W_]", "", key(name)) for name in first.header]

    def roles(self) -> _Roles | None:
        repeating = [at for at in self._columns if self._repeats(at) and any(self._sets[at])]
        repeating = [at for at in repeating if at != self._label and not self._table.holds_fractions(at)]
        if not repeating:
            return None
        named_samples = self._holding(self._known.samples, repeating) or self._named(_SAMPLE, repeating)
        others = [at for at in self._columns if at not in named_samples and at != self._label]
        molecules = self._holding(self._known.analytes, others) or self._named(_MOLECULE, others)
        named = molecules or self._named(_MEASURED, others)
        unnamed = [at for at in repeating if at in others and self._could_be_analytes(at)]
        for analyte in self._finest(named or unnamed):
            for sample in self._finest(named_samples or repeating):
                is_named = bool(named and named_samples)
                if roles := self._fit(sample, analyte, is_named, bool(named), bool(molecules)):
                    return roles
        return None

    def _fit(
        self, sample: int, analyte: int, is_named: bool, is_sided: bool, is_molecule: bool
    ) -> _Roles | None:
        samples, analytes, pairs = self._count(sample), self._count(analyte), self._count(sample, analyte)
        is_grid = pairs >= max(1.5 * samples, samples * analytes / 4)
        if not is_grid or pairs < self._rows / (8 if is_named else 1) or self._table.holds_fractions(analyte):
            return None
        is_labelled = self._label is not None and self._count(sample, self._label) < 1.2 * samples
        if not (is_sided or is_labelled or self._known.samples or self._named(_SAMPLE, [sample])):
            return None
        varying = [
            at
            for at in self._measurements
            if at not in (sample, analyte) and self._varies(at, sample, analyte)
        ]
        asked = self._table.find(self._known.quantity) if self._known.quantity else None
        named = self._named(_VALUE, [at for at in self._measurements if at not in (sample, analyte)])
        values = [asked] if asked is not None else [at for at in named if at in varying] or named or varying
        if not (self._repeats(analyte) or (is_named and (named or asked is not None))):
            return None
        if not values or (len(varying) > 1 and not is_molecule and not (is_sided and named)):
            return None
        occasions = [
            at
            for at in self._named(_OCCASION, list(self._columns))
            if self._count(sample, analyte, at) > pairs
        ]
        return _Roles([sample, *occasions], analyte, values)

    @cached_property
    def _measurements(self) -> list[int]:
        parsed = {at: self._table.parsed(at) for at in self._columns if at != self._label}
        return [
            at
            for at, values in parsed.items()
            if np.isfinite(values).sum() > np.isinf(values).sum()
            and not (is_counter(values) and len(values) > 3)
            and not _OCCASION.fullmatch(self._words[at])
        ]

    def _varies(self, position: int, sample: int, analyte: int) -> bool:
        return all(
            self._count(by, position) > self._count(by) for by in (sample, analyte) if self._repeats(by)
        )

    def _could_be_analytes(self, position: int) -> bool:
        return (
            self._count(position) >= _FEWEST_UNNAMED_ANALYTES
            and bool(np.isinf(self._table.parsed(position)).mean() > 0.5)
            and not _OCCASION.fullmatch(self._words[position])
            and not is_date(self._cells[position][0])
        )

    def _count(self, *positions: int) -> int:
        if len(positions) == 1:
            return len(self._sets[positions[0]])
        return len(set(zip(*(self._cells[at] for at in positions), strict=True)))

    def _repeats(self, position: int) -> bool:
        return self._count(position) <= self._rows / 1.5

    def _finest(self, positions: list[int]) -> list[int]:
        """Samples before patients, and accessions before genes."""
        return sorted(positions, key=self._count, reverse=True)[:5]

    def _named(self, pattern: re.Pattern[str], positions: list[int]) -> list[int]:
        return [at for at in positions if pattern.fullmatch(self._words[at])]

    def _holding(self, names: Collection[str], positions: list[int]) -> list[int]:
        """The columns with the most of these names."""
        if not names:
            return []
        counts = {at: sum(key(run_name(cell)) in names for cell in self._sets[at]) for at in positions}
        most = max(counts.values(), default=0)
        return [at for at, count in counts.items() if count == most >= min(3, len(names))]


def _roles(export: Export) -> _Roles | None:
    is_possible = 3 <= len(export.first.header) <= _WIDEST and len(export.first) > 1
    return _Shape(export).roles() if is_possible else None


def _read(export: Export) -> Matrix:
    first, known, roles = export.first, export.known, _roles(export)
    assert roles is not None
    if len(roles.values) > 1:
        raise InputError(
            f"{export.name} has a row for each sample and analyte, and any of "
            f"{listing(first.header[at] for at in roles.values)} could be the value. Name one in "
            "`prepare.omics.quantity` or, if each row is a sample, set `data.kind: table`."
        )
    (value,) = roles.values
    pivot = Pivot(first, roles.sample, roles.analyte, value, None, range(len(first.header)), known.columns)
    for block in export.sound_blocks():
        pivot.add(block)
    note = (
        f"Each row is one sample's ({listing(first.header[at] for at in roles.sample)}) value "
        f"({first.header[value]!r}) of one analyte ({first.header[roles.analyte]!r}). If each row is a "
        "sample, set `data.kind: table`."
    )
    is_asked = bool(known.quantity) and first.find(known.quantity or "") == value
    return replace(pivot.matrix(), quantity=known.quantity if is_asked else None, notes=[note])


LONG_TABLE = Format(
    "a long table of samples, analytes and values", lambda export: bool(_roles(export)), _read
)
