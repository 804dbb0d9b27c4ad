"""Run a program with the code that a model carries."""

import os
from pathlib import Path

from aliquot.runtime.store import PACKAGES, files_in, source_files


def environment_for(code: Path) -> dict[str, str]:
    """With `code` first on Python's path, unless it only repeats the installed code.

    That has its bytecode and numba's compiled functions beside it, which a copy would take seconds to make.
    """
    if is_installed(code):
        return dict(os.environ)
    path = os.pathsep.join(filter(None, [str(code), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path}


def installed_files() -> dict[Path, Path]:
    """Each file that a model carries a copy of, by its place in the model's folder of code."""
    return {file.relative_to(package.parent): file for package in PACKAGES for file in source_files(package)}


def is_installed(code: Path) -> bool:
    """Whether `code` holds the installed files, and nothing else."""
    installed = installed_files()
    return {file.relative_to(code) for file in files_in(code)} == installed.keys() and all(
        (code / place).read_bytes() == file.read_bytes() for place, file in installed.items()
    )
