"""MaxQuant's `proteinGroups.txt`."""

from aliquot_scorer.kinds.omics.readers.by_analyte import ColumnScheme

QUANTITIES = {
    "LFQ intensity": r"LFQ intensity (.+)",
    "Reporter intensity corrected": r"Reporter intensity corrected (.+)",
    "iBAQ": r"iBAQ (?!peptides$)(.+)",
    "Intensity": r"Intensity (.+)",
}
PROTEIN_GROUPS = ColumnScheme(("Majority protein IDs", "Protein IDs"), QUANTITIES).format(
    "MaxQuant's protein groups"
)
