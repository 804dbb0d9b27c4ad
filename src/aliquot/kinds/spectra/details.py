"""What ingest learns of the spectra before it prepares them."""

from dataclasses import dataclass

from aliquot_scorer.arrays import FloatArray, IntArray, StrArray


@dataclass(frozen=True)
class SpectraDetails:
    as_measured: FloatArray  # classes x (mean, standard deviation) x points
    fault_counts: IntArray  # faults x classes
    examples: FloatArray  # the first few spectra with each fault, unrepaired
    example_faults: IntArray
    example_ids: StrArray
