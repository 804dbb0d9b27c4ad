"""What ingest learns of the runs before it averages them."""

from dataclasses import dataclass

from aliquot_scorer.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class ReplicateDetails:
    replicate_cv: FloatArray  # each analyte's median coefficient of variation
    replicate_spearman: FloatArray  # of each pair of runs
    replicated_patients: IntArray  # one number
