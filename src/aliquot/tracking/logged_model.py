"""The model that a run logs: the tracked model with its bundle, a signature, an example and environments.

It is put together here and not by the `train` stage, which has no bundle yet and is spared MLflow's import.
"""

import shutil
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.models import Model, infer_signature

from aliquot.tracking.model_folder import BUNDLE, CODE, LOADER, MODEL, REQUIREMENTS
from aliquot.tracking.pyfunc import DEFAULT_PARAMS
from aliquot_scorer.bundle import GRAPH, Bundle
from aliquot_scorer.scorer import Scorer

_GUARDED_GRAPH = "prepared-values.onnx"


def write_logged_model(tracked: Path, bundle: Path, folder: Path) -> None:
    """The same tracked model and bundle give the same bytes."""
    scorer, trained = Scorer.load(bundle), Model.load(tracked)
    # Made up from the bundle, which holds no sample.
    example = pd.DataFrame([scorer.preparation.request_schema().example(scorer.manifest.novelty.high)])
    description = Model(model_uuid=None)
    description.utc_time_created = None  # type: ignore[assignment]
    # For a warning that is never shown, MLflow would read the list of every installed package's files.
    with patch("mlflow.utils.environment.warn_dependency_requirement_mismatches", create=True):
        mlflow.pyfunc.save_model(
            folder,
            loader_module=LOADER,
            mlflow_model=description,
            signature=infer_signature(example, np.zeros((1, len(scorer.rule.outputs))), DEFAULT_PARAMS),
            input_example=example,
            pip_requirements=(tracked / REQUIREMENTS).read_text().splitlines(),
            metadata=trained.metadata,
        )
    compiled = shutil.ignore_patterns("__pycache__")
    shutil.copytree(tracked / CODE, folder / CODE, ignore=compiled, copy_function=shutil.copyfile)
    shutil.copyfile(tracked / MODEL, folder / MODEL)
    shutil.copytree(bundle, folder / BUNDLE)
    description.flavors["python_function"] |= {"code": CODE, "data": MODEL}
    description.add_flavor("sklearn", **trained.flavors["sklearn"])
    _add_onnx(description, scorer.bundle, folder)
    description.model_size_bytes = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    description.save(folder / "MLmodel")


def _add_onnx(description: Model, bundle: Bundle, folder: Path) -> None:
    graph = f"{BUNDLE}/{GRAPH}"
    if changes_scale := bundle.manifest.preparation.changes_scale():
        from aliquot.tracking.onnx_flavour import guarded_graph  # onnx is slow to import

        (folder / (graph := _GUARDED_GRAPH)).write_bytes(guarded_graph(bundle).SerializeToString())
    description.add_flavor(
        "onnx",
        data=graph,
        input="prepared values" if changes_scale else "numbers as they are, and categories as codes",
        onnx_version=version("onnx"),
        providers=["CPUExecutionProvider"],
    )
