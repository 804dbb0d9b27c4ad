"""The formats of abundances, in the order in which they are tried. What fits none is a plain table."""

from functools import partial
from pathlib import Path

from aliquot_scorer.kinds.omics.readers import (
    diann,
    discoverer,
    fragpipe,
    geo,
    long_table,
    maxquant,
    metaboanalyst,
    olink,
    somascan,
    spectronaut,
)
from aliquot_scorer.kinds.omics.readers.export import Export, Format, Known

FORMATS = (
    # These have no plain header, so they come before any that asks for one.
    somascan.ADAT,
    geo.SERIES_MATRIX,
    olink.WIDE,
    metaboanalyst.SAMPLES_IN_COLUMNS,
    # A row for each sample and analyte.
    olink.LONG,
    diann.REPORT,
    spectronaut.REPORT,
    long_table.LONG_TABLE,
    # A row for each analyte.
    diann.MATRIX,  # its `Protein.Ids` is also how R spells MaxQuant's column
    maxquant.PROTEIN_GROUPS,
    spectronaut.PIVOT,
    fragpipe.COMBINED_PROTEINS,
    discoverer.PROTEINS,
)


def open_export(
    path: Path, name: str, known: Known, keep_going: bool = False
) -> tuple[Export, Format | None]:
    export = Export(path, name, known, keep_going, partial(diann.needed_columns, known.columns))
    return export, next((each for each in FORMATS if each.fits(export)), None)
