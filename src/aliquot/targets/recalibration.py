"""What `recalibrate` asks of a target."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from aliquot.evidence.intervals import Estimate
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.drift import Reference
from aliquot_scorer.targets.base import DecisionRule

if TYPE_CHECKING:
    from aliquot.evidence.scores import Labels
    from aliquot.study.settings import Decision

Metrics = dict[str, Any]  # as in metrics.json


class Adjustment(Protocol):
    """A struct that takes one calibration's scores to another's."""

    def apply(self, scores: FloatArray) -> FloatArray: ...

    def after(self, earlier: Self) -> Self: ...

    def undone(self) -> Self: ...

    def of_calibration(self, fields: dict[str, object]) -> dict[str, object]: ...

    def of_graph(self, graph: bytes) -> tuple[bytes, dict[str, object]]: ...


class Observed(NamedTuple):
    """A version's scores for patients that are new to it, and what proved true."""

    scores: FloatArray
    labels: "Labels"
    groups: IntArray
    unfamiliar: BoolArray
    is_selected: bool = False  # whether an outcome is known depends on the call


class ProposedRule(NamedTuple):
    adjustment: Adjustment
    rule: DecisionRule
    changes: list[str]  # as sentences; none, if the data support none
    limits: list[str]  # what its users should know, as sentences
    metrics: Metrics  # all that is known to hold of it, and nothing else
    basis: str  # where those figures come from, as a sentence
    gains: dict[str, Estimate]  # its figures less its parent's, out of sample


class Recalibrator(Protocol):
    def adjustment(self, fields: Mapping[str, Any] | None) -> Adjustment:
        """A stored one, or that which changes nothing."""

    def from_outcomes(
        self, rule: Any, promised: Metrics, observed: Observed, decision: "Decision", seed: int
    ) -> ProposedRule:
        """`promised` are the version's own metrics."""

    def from_prevalence(
        self, rule: Any, promised: Metrics, card: str, prevalence: float, unit: str
    ) -> ProposedRule: ...

    def reference(self, reference: Reference, adjustment: Any, scores: FloatArray | None) -> Reference:
        """The drift check's reference on the new scale. `scores` are the parent's, for the new patients."""
