"""MetaboAnalyst's table with samples in columns: rows of labels lie between the header and the analytes."""

from dataclasses import replace
from itertools import islice

import numpy as np

from aliquot_scorer.io.cells import distinct_names, key, parse_numbers
from aliquot_scorer.kinds.omics.readers.by_sample import cell_at
from aliquot_scorer.kinds.omics.readers.export import Export, Format
from aliquot_scorer.kinds.omics.readers.matrix import Matrix
from aliquot_scorer.kinds.omics.readers.plain import read_matrix

_LABELS = {"label", "labels", "class", "group", "groups", "condition", "phenotype", "diagnosis", "batch"}


def _header_and_labels(export: Export) -> range:
    """The positions of those rows, or none."""
    filled = [len(cells) - cells.count("") for _, cells in export.head]
    most, known = max(filled, default=0), export.known
    if most < 2:
        return range(0)
    start = next(at for at, count in enumerate(filled) if count > max(most / 2, 1))
    header = export.head[start][1]
    margin = next(at for at, cell in enumerate(export.head[-1][1]) if cell)
    titles = _LABELS | set(map(key, known.columns))
    end, is_titled = start + 1, False
    for _, cells in export.head[start + 1 :]:
        title, said = key(cell_at(cells, margin)), list(filter(None, cells[margin + 1 :]))
        if title in known.analytes or not title or not said:
            break
        if title not in titles and np.isinf(parse_numbers(said[:200])).mean() <= 0.5:
            break
        is_titled |= title in titles and len(set(said)) < len(said)
        end += 1
    if end in (start + 1, len(export.head)):
        return range(0)
    names = [key(cell) for cell in header[margin + 1 :] if cell]
    below = [key(cell_at(cells, margin)) for _, cells in export.head[end:]]
    is_turned = (
        is_titled
        or sum(name in known.samples for name in names) > len(names) / 2
        or any(name in known.analytes for name in below)
    )
    is_plain = len(set(names)) < len(names) or len(set(below)) < len(below) / 2
    is_plain |= any(name in known.analytes for name in names) or key(known.label or "") in names
    return range(start, end) if is_turned and not is_plain else range(0)


def _read(export: Export) -> Matrix:
    span = _header_and_labels(export)
    header, *labels = islice(export.rows, span.start, span.stop)
    matrix = read_matrix(export.tables(header, export.rows), export.known.quantity)
    position_of = {" ".join(name.split()): at for at, name in enumerate(header[1])}
    positions = [position_of.get(name, len(header[1])) for name in matrix.aliases[-1]]
    titles = distinct_names(["sample", *(next(filter(None, cells)) for _, cells in labels)])
    columns = [matrix.runs, *([cell_at(cells, at) for at in positions] for _, cells in labels)]
    return replace(matrix, described=dict(zip(titles, columns, strict=True)))


SAMPLES_IN_COLUMNS = Format(
    "a matrix with a row of labels", lambda export: bool(_header_and_labels(export)), _read
)
