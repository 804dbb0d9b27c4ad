"""The tracked model's Python-function flavour. `MLmodel` names this module as its loader."""

import pickle
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import pandas as pd

from aliquot_scorer.arrays import FloatArray

if TYPE_CHECKING:
    from aliquot.models.tracked import TrackedClassifier


class Probabilities:
    def __init__(self, model: "TrackedClassifier") -> None:
        self._model = model

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> FloatArray:
        return self._model.predict_proba(data)

    def get_raw_model(self) -> "TrackedClassifier":
        return self._model


def _load_pyfunc(path: str) -> Probabilities:
    _keep_cells_as_text()
    return Probabilities(pickle.loads(Path(path).read_bytes()))


def _keep_cells_as_text() -> None:
    """MLflow's server reads CSV with pandas' defaults, which make a gap of the category `None`.

    Neither a signature nor a setting prevents that, and the model cannot undo it, so its parser is replaced.
    """
    server: Any = sys.modules.get("mlflow.pyfunc.scoring_server")
    if server is None or (original := server.parse_csv_input).__module__ == __name__:
        return

    def parse(csv_input: IO[str], schema: Any = None) -> pd.DataFrame:
        return original(csv_input, schema) if schema else pd.read_csv(csv_input, dtype=str, na_filter=False)

    server.parse_csv_input = parse
