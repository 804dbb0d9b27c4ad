"""Any other matrix with a row for each analyte."""

from aliquot_scorer.kinds.omics.readers import fragpipe, maxquant, spectronaut
from aliquot_scorer.kinds.omics.readers.by_analyte import ColumnScheme

# An engine's columns of quantities keep their meaning in a file that was cut down by hand.
read_matrix = ColumnScheme(
    ("Protein ID",), {**maxquant.QUANTITIES, "MaxLFQ Intensity": fragpipe.MAX_LFQ, **spectronaut.QUANTITIES}
).read
