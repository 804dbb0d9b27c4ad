"""Series matrices of the Gene Expression Omnibus."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

from aliquot_scorer.errors import InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.rows import Row
from aliquot_scorer.kinds.omics.readers.by_analyte import ColumnScheme
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_FIELDS = {"!sample_title": "title", "!sample_source_name_ch1": "source"}
_MOST_CHARACTERISTICS = 1_000


def _fits(export: Export) -> bool:
    return any(key(cells[0]).startswith("!series_") for _, cells in export.head[:5])


def _described(rows: Iterator[Row], name: str) -> dict[str, dict[int, str]]:
    """Each sample's characteristics go by their tags: a row may hold different ones for different samples."""
    described: dict[str, dict[int, str]] = {}
    for _, (field, *cells) in takewhile(lambda row: key(row[1][0]) != _BEGIN, rows):
        if key(field) in _FIELDS:
            described[_FIELDS[key(field)]] = dict(enumerate(cells))
        elif key(field) == "!sample_characteristics_ch1":
            for sample, cell in enumerate(cells):
                tag, colon, value = cell.partition(":")
                if cell:
                    said = described.setdefault(tag.strip() if colon else "characteristics", {})
                    said[sample] = "; ".join(
                        filter(None, (said.get(sample), value.strip() if colon else cell))
                    )
            limits.check_limit(len(described), _MOST_CHARACTERISTICS, "characteristics", name)
    return described


def _table(rows: Iterator[Row], name: str) -> Iterator[Row]:
    for row in rows:
        if key(row[1][0]) == _END:
            return
        yield row
    raise InputError(f"{name} ends before its line {_END!r}. Download it again.")


def _read(export: Export) -> Matrix:
    said = _described(export.rows, export.name)
    rows = _table(export.rows, export.name)
    header, first = next(rows, None), next(rows, None)
    if header is None or first is None:
        raise InputError(
            f"{export.name} is a GEO series matrix without values, as those of sequencing studies are. "
            "Give the table of counts from the series' supplementary files, with a sample sheet."
        )
    matrix = ColumnScheme(("ID_REF",)).read(export.tables(header, chain([first], rows)))
    order = {accession: at for at, accession in enumerate(header[1][1:])}
    described = {
        tag: [cells.get(order.get(run, -1), "") for run in matrix.runs] for tag, cells in said.items()
    }
    aliases = [described["title"]] if "title" in described else []
    return replace(matrix, aliases=aliases, described={"geo_accession": matrix.runs, **described})


SERIES_MATRIX = Format("a GEO series matrix", _fits, _read)
