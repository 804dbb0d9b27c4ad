"""From a small biomedical cohort to a validated, explained and served prediction model."""

import os
from importlib import import_module
from typing import Any

from aliquot_scorer import __version__ as __version__

# Patient data stays put: MLflow and DVC read these when they are imported.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["DVC_NO_ANALYTICS"] = "1"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `aliquot --help` stays quick.
    if name not in ("Study", "InputError"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("aliquot.api"), name)
