"""Classifiers, and the catalogue of candidates."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Imported on first use: it brings numba, which most stages do without.
    if name != "FastForestClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.forest.classifier"), name)
