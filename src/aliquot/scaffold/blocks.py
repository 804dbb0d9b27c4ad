"""What `init` makes of the files under `data.blocks`: each one's kind, and the column that joins them."""

from collections.abc import Iterator
from pathlib import Path

from aliquot.cohort.block_files import table_of_samples
from aliquot.cohort.identifiers import is_unique
from aliquot.cohort.kind import kind_named
from aliquot.cohort.propose import Proposal, kind_of
from aliquot.study.settings import Settings
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table, read_table
from aliquot_scorer.kinds import KINDS
from aliquot_scorer.kinds.base import COVARIATES

_COLUMNS_TRIED = 5


def propose_blocks(settings: Settings) -> Iterator[tuple[tuple[str, ...], Proposal]]:
    """Keys of `data`, each with its value."""
    data = settings.data
    if not data.blocks:
        return
    path = Path(data.samples or data.path)
    sheet = table_of_samples(path, path.name, settings, data.naming_columns()) if not data.samples else None
    sheet = sheet or read_table(path, path.name, data.naming_columns())
    links = [column for column in (data.id, data.patient) if column]
    tables = {name: _table(settings, name, links or sheet.header) for name in data.blocks}
    if not links and (shared := _shared_column(sheet, data.outcome_columns(), list(tables.values()))):
        links = [shared]
        yield ("id",), Proposal(shared, "it holds another name in every row, and the blocks have it too")
    names = {key(cell) for column in links if sheet.find(column) is not None for cell in sheet.text(column)}
    for name, block in data.blocks.items():
        table, column = tables[name], block.id
        if table and not column and all(table.find(each) is None for each in links):
            if column := _column_with(table, names):
                yield ("blocks", name, "id"), Proposal(column, f"it holds the names in {sheet.name}")
            else:
                table = None
        if "kind" not in block.model_fields_set and name != COVARIATES:
            yield (
                ("blocks", name, "kind"),
                kind_of(table, None) if table else kind_of(sheet, Path(block.path)),
            )


def lists_replicates(settings: Settings) -> bool:
    """Whether a block that is pooled by default has several rows for most of its patients."""
    data = settings.data
    for name, block in data.blocks.items():
        if kind_named(block.kind).is_pooled_by_default() and data.patient:
            table = _table(settings, name, [data.patient])
            column = block.id or data.patient
            if table and table.find(column) is not None:
                patients = list(map(key, table.text(column)))
                if len(patients) > 1.5 * len(set(patients)):
                    return True
    return False


def _table(settings: Settings, name: str, expected: tuple[str, ...] | list[str]) -> Table | None:
    """None for a file of a format that only some kind knows."""
    path = Path(settings.data.blocks[name].path)
    if not path.is_file():
        hint = " For a folder, give a manifest: a table with the id and a column `file`." * path.is_dir()
        raise InputError(f"{path}, the block {name!r}, is not a file. Check the path.{hint}")
    try:
        own = (kind_named(kind).read_labelled(path, path.name, settings) for kind in KINDS[::-1])
        table, title = next(filter(None, own), None) or (read_table(path, path.name, expected), None)
    except InputError:
        return None
    return None if title else table


def _shared_column(sheet: Table, outcome: list[str], tables: list[Table | None]) -> str | None:
    for column in sheet.header[:_COLUMNS_TRIED]:
        is_shared = any(table and table.find(column) is not None for table in tables)
        is_name = key(column) not in map(key, outcome) and not sheet.holds_fractions(sheet.position(column))
        if is_shared and is_name and is_unique(sheet.text(column)):
            return column
    return None


def _column_with(table: Table, names: set[str]) -> str | None:
    """Words only: a column of small numbers matches numbered patients by chance."""
    for position, column in enumerate(table.header[:_COLUMNS_TRIED]):
        cells = set(map(key, table.text(position)))
        if sum(not cell.isdigit() for cell in cells & names) > min(len(cells), len(names)) / 2:
            return column
    return None
