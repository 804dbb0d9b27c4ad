"""FragPipe's `combined_protein.tsv`, with or without MaxLFQ."""

from aliquot_scorer.kinds.omics.readers.by_analyte import ColumnScheme

MAX_LFQ = r"(.+) MaxLFQ Intensity"
_RUN = r"(?!(?:Combined|Summarized) )(.+?)(?<! Unique)(?<! Total)(?<! Razor)(?<! MaxLFQ)"
_QUANTITIES = {
    "MaxLFQ Intensity": MAX_LFQ,
    "Intensity": rf"{_RUN} Intensity",
    "Razor Intensity": rf"{_RUN} Razor Intensity",  # what earlier releases call it
    "Unique Intensity": rf"{_RUN} Unique Intensity",
    "Total Intensity": rf"{_RUN} Total Intensity",
    "Spectral Count": rf"{_RUN}(?: Razor)? Spectral Count",
}
COMBINED_PROTEINS = ColumnScheme(("Protein ID",), _QUANTITIES, needs_quantity=True).format(
    "FragPipe's table of proteins"
)
