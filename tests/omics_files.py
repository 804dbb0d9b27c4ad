"""Reading a file of abundances as `predict` and `check` do."""

from aliquot_scorer.readers.omics.export import Known
from aliquot_scorer.readers.omics.formats import open_export
from aliquot_scorer.readers.omics.plain import read_matrix


def matrix_of(path, **known):
    export, kind = open_export(path, path.name, Known(**known))
    return kind.read(export) if kind else read_matrix(export.blocks(), known.get("quantity"))
