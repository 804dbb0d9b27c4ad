"""Matrices with a row for each analyte: plain ones, and those of search engines."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from aliquot_scorer.errors import Faults, InputError, listing
from aliquot_scorer.io import limits
from aliquot_scorer.io.cells import is_counter, key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.omics.readers.columns import FLAGS, GENES, first_of, holds_numbers, is_decoy
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix, run_names

# Columns that describe the analyte. They hold numbers or nothing, as a run does.
_ANNOTATION = re.compile(
    r"""(?:(?:first\ )?protein\ |gene\ |row\ |average\ )?
        (?:ids?|names?|descriptions?|annotations?|comments?|notes?|length|probability|existence|accessions?
          |m\ ?z|rt(?:\ min)?|retention\ time(?:\ min)?|(?:biotype|type))
    | chr|chromosome|start|end|strand|entrez(?:\ gene)?(?:\ id)?|uniprot(?:\ id)?|organism|formula
    | (?:sequence\ )?(?:coverage|length)|score|mass|mw(?:\ kda)?|mol(?:ecular)?\ weight(?:\ kda)?
    | (?:adj\ )?[pq]\ ?val(?:ue)?|padj|fdr|log2?\ ?(?:fc|fold\ ?change)|(?:precursor\ )?charge
    | (?:n\ |number\ of\ )?(?:unique\ |razor\ unique\ |proteotypic\ )?(?:peptides|psms|sequences)
    | proteotypic|(?:stripped|modified)\ sequence""",
    re.VERBOSE,
)
_NO_ANALYTES = ["", "total", "sum", "grand total"]
# HTSeq's and STAR's tallies of the reads that belong to no gene.
_NO_ANALYTES += ["__no_feature", "__ambiguous", "__too_low_aqual", "__not_aligned", "__alignment_not_unique"]
_NO_ANALYTES += ["n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous"]


@dataclass(frozen=True)
class ColumnScheme:
    """How a program names its columns. Both lists are in order of preference."""

    ids: Sequence[str] = ()
    # For each quantity, a pattern whose group is the run. Its spaces may be points or underscores.
    quantities: Mapping[str, str] = field(default_factory=dict)
    needs_quantity: bool = False  # its ids have a name that any table may use
    shorten: Callable[[Sequence[str]], list[str]] = run_names

    def format(self, title: str) -> Format:
        return Format(
            title, self.fits, lambda export: self.read(export.sound_blocks(), export.known.quantity), True
        )

    def fits(self, export: Export) -> bool:
        has_ids = first_of(export.first, self.ids) is not None
        return has_ids and (not self.needs_quantity or bool(self._families(export.first)))

    def read(self, blocks: Iterator[Table], quantity: str | None = None) -> Matrix:
        """`quantity` picks the columns, such as `iBAQ`."""
        first = next(blocks)
        ids, genes = self._analyte_column(first), first_of(first, GENES)
        quantity, runs, notes = self._run_columns(first, ids, quantity)
        analytes, titles, values, decoys = [], [], [], 0
        faults = Faults()
        for block in chain([first], blocks):
            decoy = is_decoy(block, ids)
            decoys += int(decoy.sum())
            block = block.take(~decoy & ~np.isin(list(map(key, block.text(ids))), _NO_ANALYTES))
            analytes += block.text(ids)
            titles += [""] * len(block) if genes is None else block.text(genes)
            limits.check_limit(len(analytes) * len(runs), limits.TABLE_CELLS, "cells", first.name)
            with faults.noted():
                values.append(block.numbers(list(runs)))
        faults.stop()
        written = list(runs.values())
        return Matrix(
            self.shorten(written),
            analytes,
            titles,
            np.concatenate(values).T,
            quantity,
            decoys,
            aliases=[written, [first.header[position] for position in runs]],
            notes=notes,
        )

    def _analyte_column(self, table: Table) -> int:
        """The engine's, else the first, unless that holds abundances or row numbers and another names."""
        if (known := first_of(table, self.ids)) is not None:
            return known
        columns = range(len(table.header))
        first = next((at for at in columns if any(table.text(at))), 0)
        values = table.parsed(first)
        if np.isinf(values).any() or not ((values % 1 > 0).any() or is_counter(values)):
            return first
        return next((at for at in columns if np.isinf(table.parsed(at)).mean() > 0.5), first)

    def _families(self, table: Table) -> dict[str, dict[int, str]]:
        families, is_own = {}, first_of(table, self.ids) is not None
        for family, pattern in self.quantities.items():
            fullmatch = re.compile(pattern.replace(" ", "[ ._]") if is_own else pattern, re.I).fullmatch
            if runs := {at: match[1] for at, name in enumerate(table.header) if (match := fullmatch(name))}:
                families[family] = runs
        return families

    def _run_columns(
        self, table: Table, ids: int, quantity: str | None
    ) -> tuple[str | None, dict[int, str], list[str]]:
        if families := self._families(table):
            if quantity and quantity not in families:
                raise InputError(
                    f"{table.name} has no columns of {quantity!r}, only of {listing(families)}, which are "
                    "on another scale. Export that quantity."
                )
            quantity = quantity or next(iter(families))
            return quantity, families[quantity], []
        roles = {ids, *(first_of(table, [name]) for name in (*GENES, *FLAGS))}
        runs = {
            at: name for at, name in enumerate(table.header) if at not in roles and holds_numbers(table, at)
        }
        described = [runs.pop(at) for at in list(runs) if _is_annotation(runs[at])]
        if not runs:
            raise InputError(f"{table.name} has no column of abundances. Check that it is the right file.")
        return (
            None,
            runs,
            [f"No runs, as they describe the analytes: {listing(described)}."] * bool(described),
        )


def _is_annotation(column: str) -> bool:
    words = " ".join(re.findall(r"[^\W_]+", key(column)))
    return column.startswith(("PG.", "EG.")) or _ANNOTATION.fullmatch(words) is not None
