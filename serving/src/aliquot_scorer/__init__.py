"""Score samples with an Aliquot bundle, on onnxruntime alone."""

import os
from importlib import import_module
from typing import Any

# onnxruntime reads this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.2.0"

API_KEY_VARIABLE = "ALIQUOT_API_KEY"
LEDGER_VARIABLE = "ALIQUOT_LEDGER"
_HOMES = {
    "InputError": "errors",
    "MovedWarning": "movement",
    "Scorer": "scorer",
    "read_spectra": "kinds.spectra.readers",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` needs neither NumPy nor onnxruntime.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
