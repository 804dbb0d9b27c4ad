"""Where MLflow's defaults would change a sample or misread an answer, and no setting prevents it.

The model's loader replaces these functions. Other models are treated as before; a server holds only one.
"""

import sys
from functools import cache
from importlib import import_module
from typing import IO, Any

import numpy as np
import pandas as pd

from aliquot.tracking.model_folder import LOADER


@cache
def leave_checks_to_the_model() -> None:
    """MLflow would refuse arrays and whole numbers, and drop ids and any name that is spelt otherwise."""
    pyfunc: Any = import_module("mlflow.pyfunc")
    original = pyfunc._validate_prediction_input

    def validate(data: Any, params: Any, input_schema: Any, params_schema: Any, flavor: Any = None) -> Any:
        if flavor != LOADER:
            return original(data, params, input_schema, params_schema, flavor)
        return data, params

    pyfunc._validate_prediction_input = validate


@cache
def evaluate_the_call() -> None:
    """`mlflow.models.evaluate` wants classes from `predict`, and probabilities by sorted class."""
    from mlflow.models.evaluation.evaluators import classifier

    original = classifier._extract_predict_fn_and_predict_proba_fn

    def functions(model: Any) -> Any:
        flavors = getattr(getattr(model, "metadata", None), "flavors", {})
        if flavors.get("python_function", {}).get("loader_module") != LOADER:
            return original(model)
        order = np.argsort(model.metadata.metadata["classes"])
        return (
            lambda data: np.asarray(model.predict(data, params={"output": "prediction"})).ravel(),
            lambda data: np.asarray(model.predict(data))[:, order],
        )

    classifier._extract_predict_fn_and_predict_proba_fn = functions


def keep_cells_as_sent() -> None:
    """MLflow's server would make a gap of the category `None`, and refuse `NA` or `<0.1` as a number."""
    server: Any = sys.modules.get("mlflow.pyfunc.scoring_server")
    if server is None or server.parse_csv_input.__module__ == __name__:
        return
    mlflows_parser = server.infer_and_parse_data

    def parse_csv(csv_input: IO[str], schema: Any = None) -> pd.DataFrame:
        return pd.read_csv(csv_input, dtype=str, na_filter=False)

    def parse_json(data: Any, schema: Any = None) -> Any:
        return mlflows_parser(data)

    server.parse_csv_input, server.infer_and_parse_data = parse_csv, parse_json
