"""The tracked model's Python-function flavour. `MLmodel` names this module as its loader."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from aliquot.models.samples import as_samples
from aliquot.tracking import adaptations
from aliquot.tracking.frames import as_frame
from aliquot.tracking.model_folder import BUNDLE, load_model
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.scorer import Scorer

DEFAULT_PARAMS = {"output": "probabilities"}


class ModelFunction:
    def __init__(self, folder: Path) -> None:
        self._folder, self._model = folder, load_model(folder)

    def predict(self, data: Any, params: Mapping[str, Any] | None = None) -> Any:
        outputs = {
            "probabilities": self._model.scores,
            "prediction": self._model.predict,
            "results": self._results,
            "units": self._units,
        }
        chosen = {**DEFAULT_PARAMS, **(params or {})}
        if chosen.keys() != DEFAULT_PARAMS.keys() or str(chosen["output"]) not in outputs:
            raise InputError(f"The model's one parameter is `output`, which is one of {listing(outputs)}.")
        return outputs[chosen["output"]](data)

    def get_raw_model(self) -> Any:
        return self._model

    def _results(self, data: Any) -> pd.DataFrame:
        """What `aliquot predict --reasons` prints, from the bundle that ships."""
        results = self._scorer.predict(as_samples(data, self._scorer.columns.names))
        frame = as_frame(self._scorer, results, data.index if isinstance(data, pd.DataFrame) else None)
        return frame.assign(reason=frame["reason"].astype(object).where(frame["reason"].notna(), None))

    def _units(self, data: Any) -> pd.DataFrame:
        """A row for each unit that the samples declare."""
        results = self._scorer.predict_units(as_samples(data, self._scorer.columns.names))
        frame = as_frame(self._scorer, results, of_units=True)
        return frame.assign(reason=frame["reason"].astype(object).where(frame["reason"].notna(), None))

    @cached_property
    def _scorer(self) -> Scorer:
        if not (self._folder / BUNDLE).is_dir():
            raise InputError("Statuses come from the bundle, so load a registered version, which has one.")
        return Scorer.load(self._folder / BUNDLE)


def _load_pyfunc(path: str) -> ModelFunction:
    adaptations.leave_checks_to_the_model()
    adaptations.keep_cells_as_sent()
    adaptations.evaluate_the_call()
    return ModelFunction(Path(path).parent)
