"""The one table that every estimate is a function of."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from numpy.typing import NDArray

from aliquot.evidence.intervals import Estimate
from aliquot.evidence.patients import Counts, Patients
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

Labels = NDArray[Any]  # an entry or a row for each sample, which only the target can read


class Criterion(Protocol):
    """What the choice asks of a target."""

    optional_strata: ClassVar[tuple[int, ...]]

    def strata(self, labels: Labels) -> IntArray: ...

    def criterion(self, raw: FloatArray, labels: Labels, units: IntArray, weights: Counts) -> FloatArray:
        """How good `raw` (repeats x samples x columns) is under each weighting; more is better.

        `weights` is units x weightings, and `units` names each sample's row in it. NaN is undefined.
        """

    def interval(self, value: float, draws: FloatArray, patients: Patients) -> Estimate:
        """Of the criterion, from its bootstrap draws."""


@dataclass(frozen=True)
class Scores:
    """Every candidate's raw out-of-fold scores."""

    names: tuple[str, ...]
    raw: FloatArray  # candidates x repeats x samples x columns, before calibration
    folds: IntArray  # repeats x samples: the fold in which the sample was tested
    target: Criterion
    labels: Labels
    groups: IntArray  # each sample's patient, as 0, 1, ...
    eligible: BoolArray  # the candidates that may win
    preferred: int | None = None  # wins unless a rival clearly beats it
    baseline: int | None = None  # the target's plain model
    frugal: int | None = None  # needs the covariates alone, so it need only equal the preferred one
