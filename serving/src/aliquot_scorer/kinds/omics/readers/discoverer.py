"""Proteome Discoverer's table of proteins, with its own headers or its R-friendly ones."""

import re
from collections.abc import Sequence
from itertools import takewhile

from aliquot_scorer.kinds.omics.readers.by_analyte import ColumnScheme

_SAMPLE_TYPES = {"sample", "control", "standard", "blank", "unknown"}
_QUANTITIES = {
    "Abundances (Normalized)": r"Abundances[\W_]+Normali[sz]ed[\W_]+(.+)",
    "Abundance": r"Abundance[\W_]+(?!Ratio|Count|[\W_])(.+)",
}


def _files_and_channels(columns: Sequence[str]) -> list[str]:
    """`F1` of `F1: Sample, tumour`, and `F1 127N` of `F1: 127N, Control`."""
    parts = (re.split(r"[:,. ]+", column) for column in columns)
    short = [" ".join(takewhile(lambda part: part.casefold() not in _SAMPLE_TYPES, each)) for each in parts]
    return short if len(set(short) - {""}) == len(short) else list(columns)


PROTEINS = ColumnScheme(("Accession",), _QUANTITIES, needs_quantity=True, shorten=_files_and_channels).format(
    "Proteome Discoverer's table of proteins"
)
