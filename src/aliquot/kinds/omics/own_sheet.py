"""A file of abundances that holds its own labels."""

from pathlib import Path

from aliquot_scorer.io.table import Table, whole_table
from aliquot_scorer.kinds.omics.readers.export import Known
from aliquot_scorer.kinds.omics.readers.formats import open_export
from aliquot_scorer.kinds.omics.readers.matrix import OwnSheet


def read_labelled(path: Path, name: str, known: Known) -> tuple[Table, str | None]:
    """A row for each sample, and the title of the file's format unless it is a plain wide table."""
    export, kind = open_export(path, name, known)
    # Where analytes are rows, a column of labels shows that the file only looks so.
    if kind is None or (kind.has_analytes_in_rows and export.first.find(known.label or "") is not None):
        return whole_table(export.blocks()), None
    return OwnSheet.of(kind.read(export), name), kind.title
