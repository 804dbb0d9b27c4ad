"""The tracked model as an MLflow model folder, which carries the code that it needs."""

import pickle
import platform
import shutil
from collections.abc import Iterable
from importlib.metadata import requires, version
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from ruamel.yaml import YAML

from aliquot.runtime.store import PACKAGES, source_files

if TYPE_CHECKING:
    from aliquot.models.tracked import TrackedClassifier

MODEL, CODE, BUNDLE = "model.pkl", "code", "bundle"
_GUARDED_GRAPH = "prepared-values.onnx"
_ONLY_FOR_STUDIES = {"dvc", "matplotlib"}


def save_model(model: "TrackedClassifier", folder: Path, own_code: Iterable[Path] = ()) -> None:
    """The same model gives the same bytes, which `mlflow.sklearn.save_model` would stamp with a time."""
    shutil.rmtree(folder, ignore_errors=True)
    copies = {
        file: file.relative_to(package.parent) for package in PACKAGES for file in source_files(package)
    }
    for file, relative in (copies | {file: Path(file.name) for file in own_code}).items():
        (folder / CODE / relative).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / CODE / relative)
    with (folder / MODEL).open("wb") as pickled:
        pickler = pickle.Pickler(pickled, protocol=5)
        pickler.fast = True  # no memo, which would record which equal objects happen to be one
        pickler.dump(model)
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in _requirements()))
    python = platform.python_version()
    YAML().dump({"python": python, "dependencies": ["-r requirements.txt"]}, folder / "python_env.yaml")
    flavors = {
        "python_function": {
            "loader_module": "aliquot.tracking.pyfunc",
            "data": MODEL,
            "code": CODE,
            "env": {"virtualenv": "python_env.yaml"},
            "python_version": python,
        },
        "sklearn": {
            "pickled_model": MODEL,
            "serialization_format": "pickle",
            "sklearn_version": version("scikit-learn"),
            "code": CODE,
        },
    }
    description = {"flavors": flavors, "mlflow_version": version("mlflow")}
    YAML().dump(description | {"metadata": {"classes": list(model.classes)}}, folder / "MLmodel")


def add_bundle(folder: Path, bundle: Path) -> None:
    """Give a model folder its bundle, as MLflow's ONNX flavour."""
    from aliquot.tracking.onnx_flavour import guarded_graph
    from aliquot_scorer.bundle import GRAPH, read_bundle

    shutil.copytree(bundle, folder / BUNDLE)
    read, graph = read_bundle(bundle), f"{BUNDLE}/{GRAPH}"
    if changes_scale := read.manifest.preparation.changes_scale():
        (folder / (graph := _GUARDED_GRAPH)).write_bytes(guarded_graph(read).SerializeToString())
    description = YAML().load(folder / "MLmodel")
    description["flavors"]["onnx"] = {
        "data": graph,
        "input": "prepared values" if changes_scale else "numbers as they are, and categories as codes",
        "onnx_version": version("onnx"),
        "providers": ["CPUExecutionProvider"],
    }
    YAML().dump(description, folder / "MLmodel")


def load_model(folder: Path) -> "TrackedClassifier":
    """With the running code. A model of another release needs its own `code` folder first on the path."""
    return pickle.loads((folder / MODEL).read_bytes())


def _requirements() -> list[str]:
    needs = map(Requirement, requires("aliquot") or [])
    names = {need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})}
    return [f"{name}=={version(name)}" for name in sorted(names - _ONLY_FOR_STUDIES)]
