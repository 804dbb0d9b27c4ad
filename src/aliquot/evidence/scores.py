"""The one table that every estimate is a function of."""

from dataclasses import dataclass

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Scores:
    """Every candidate's raw out-of-fold scores."""

    names: tuple[str, ...]
    raw: FloatArray  # candidates x repeats x samples x classes, before calibration
    folds: IntArray  # repeats x samples: the fold in which the sample was tested
    labels: IntArray
    groups: IntArray  # each sample's patient, as 0, 1, ...
    eligible: BoolArray  # the candidates that may win
    preferred: int | None = None  # wins unless a rival clearly beats it
    baseline: int | None = None  # the plain logistic model
