"""A recalibration's MLflow model: its parent's folder, with another calibration and rule in every flavour."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict

from aliquot.runtime.carried import environment_for, is_installed
from aliquot.tracking import recalibrating_script
from aliquot.tracking.model_folder import BUNDLE, CODE, MODEL
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.bundle import GRAPH, read_bundle
from aliquot_scorer.errors import InputError


def copy_model(parent: Path, folder: Path) -> None:
    shutil.copytree(parent, folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.rmtree(folder / BUNDLE)


def change_tracked_model(folder: Path, changes: Mapping[str, Any], rows: FloatArray) -> FloatArray:
    """`changes` has fields for its attributes, such as `calibration`. Returns its scores for `rows`."""
    question = json.dumps({"changes": changes, "rows": rows.tolist()}, default=asdict).encode()
    try:
        if is_installed(folder / CODE):  # then no second process need import the libraries again
            return np.array(recalibrating_script.rewrite(folder / MODEL, question))
        return _by_its_own_code(folder, question)
    except Exception as error:  # unpickling may raise anything
        raise InputError(
            f"This version's tracked model does not load here ({error}). Install the libraries in the "
            "requirements.txt that `aliquot fetch --mlflow` gives."
        ) from None


def _by_its_own_code(folder: Path, question: bytes) -> FloatArray:
    command = [sys.executable, "-P", "-B", recalibrating_script.__file__, str(folder / MODEL)]
    done = subprocess.run(command, input=question, capture_output=True, env=environment_for(folder / CODE))
    if done.returncode:
        raise ChildProcessError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return np.array(json.loads(done.stdout.splitlines()[-1]))


def describe_anew(folder: Path) -> None:
    """Bring `MLmodel`, and any graph beside the bundle's, into line with the folder's new bundle."""
    from mlflow.models import Model

    from aliquot.tracking.onnx_flavour import guarded_graph

    bundle, description = read_bundle(folder / BUNDLE), Model.load(folder)
    rule = msgspec.to_builtins(bundle.manifest.target)
    description.metadata = {key: rule.get(key, value) for key, value in (description.metadata or {}).items()}
    if (graph := description.flavors.get("onnx", {}).get("data")) not in (None, f"{BUNDLE}/{GRAPH}"):
        (folder / graph).write_bytes(guarded_graph(bundle).SerializeToString())
    description.save(folder / "MLmodel")
