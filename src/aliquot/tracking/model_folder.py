"""The tracked model as an MLflow model folder, which carries the code that it needs."""

import pickle
import platform
import shutil
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from ruamel.yaml import YAML

from aliquot.models.attached import offer_attachments
from aliquot.runtime.carried import installed_files
from aliquot.tracking.requirements import requirements
from aliquot_scorer import attachments

if TYPE_CHECKING:
    from aliquot.models.tracked import TrackedModel

MODEL, CODE, BUNDLE = "model.pkl", "code", "bundle"
REQUIREMENTS = "requirements.txt"
LOADER = "aliquot.tracking.pyfunc"


def save_model(model: "TrackedModel", folder: Path, own_code: Iterable[Path] = ()) -> None:
    """The same model gives the same bytes, which `mlflow.sklearn.save_model` would stamp with a time."""
    shutil.rmtree(folder, ignore_errors=True)
    for relative, file in (installed_files() | {Path(file.name): file for file in own_code}).items():
        (folder / CODE / relative).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / CODE / relative)
    with (folder / MODEL).open("wb") as pickled:
        pickler = pickle.Pickler(pickled, protocol=5)
        pickler.fast = True  # no memo, which would record which equal objects happen to be one
        pickler.dump(model)
    attachments.copy_into(folder, model.preparation.attachments())
    (folder / REQUIREMENTS).write_text("".join(f"{line}\n" for line in requirements()), newline="\n")
    python = platform.python_version()
    _dump({"python": python, "dependencies": ["-r requirements.txt"]}, folder / "python_env.yaml")
    flavors = {
        "python_function": {
            "loader_module": LOADER,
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
    _dump(description | {"metadata": msgspec.to_builtins(model.rule)}, folder / "MLmodel")


def _dump(tree: dict[str, object], path: Path) -> None:
    yaml = YAML()
    yaml.allow_unicode = False  # on Windows, MLflow reads these files in the local code page
    with path.open("wb") as file:
        yaml.dump(tree, file)


def load_model(folder: Path) -> "TrackedModel":
    """With the running code. A model of another release needs its own `code` folder first on the path."""
    model = pickle.loads((folder / MODEL).read_bytes())
    offer_attachments(folder, model.preparation)
    return model
