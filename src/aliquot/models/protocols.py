"""What an estimator may offer beyond scikit-learn's interface. Each is optional, and found by its names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


@runtime_checkable
class Exportable(Protocol):
    def to_onnx(self, graph: "Graph", x: str) -> str:
        """Write `transform` or `predict_proba` of the value named `x` into the graph, and name the result."""


@runtime_checkable
class Selector(Protocol):
    def get_support(self, indices: bool = False) -> Any:
        """The columns that it passes on unchanged. It needs no other hook."""


@runtime_checkable
class Sampler(Protocol):
    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """New training rows. `sample_indices_`, if it sets them, give each row's origin; -1 is synthetic."""


@runtime_checkable
class DescribesColumns(Protocol):
    def columns_out(self, columns: Columns) -> Columns:
        """What its outputs mean, given what its inputs do."""


@runtime_checkable
class Canonical(Protocol):
    def canonical_params(self) -> dict[str, Any]:
        """Equal for settings that give the same fit, which is then made once."""


@runtime_checkable
class ScoresGrid(Protocol):
    def score_grid(
        self, models: Sequence[Any], X: FloatArray, y: IntArray, test: FloatArray
    ) -> list[FloatArray]:
        """What each of the unfitted `models` of its class would predict, with shared work done once."""


@runtime_checkable
class EmbedsRows(Protocol):
    @property
    def embeds_rows(self) -> bool:
        """Whether it keeps training rows once fitted. It then ships only where the study allows that."""
