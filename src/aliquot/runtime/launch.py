"""Start DVC on a study, whether or not this environment is on PATH."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from aliquot.runtime.carried import environment_for
from aliquot.study.folder import StudyFolder
from aliquot.study.path_length import require_room
from aliquot_scorer.errors import InputError

_SUMMARY_FILE = "ALIQUOT_SUMMARY_FILE"


def import_dvc() -> None:
    """With the libraries that it imports late, so that the stages' process inherits them."""
    for module in ("dvc.repo", "dulwich.repo", "networkx", "pygit2"):
        with suppress(ImportError):  # a later DVC may do without one
            import_module(module)


def repro(study: StudyFolder, options: Sequence[str]) -> int:
    """`dvc repro` in this process, with its terminal and its signals. Returns the exit status."""
    from dvc.cli import main

    _migrate(study)
    with tempfile.TemporaryDirectory() as scratch:
        (held := Path(scratch, "summary")).touch()  # not kept open: on Windows no stage could write to it
        os.chdir(study.root)
        os.environ.update(_environment() | {_SUMMARY_FILE: str(held)})
        status = main(["repro", *options])
        print(held.read_text(encoding="utf-8"), end="")
    return status


def print_summary(text: str) -> None:
    """Print from a stage. Under `repro`, it waits until DVC has given its advice on git."""
    if held := os.environ.get(_SUMMARY_FILE):
        Path(held).write_text(text, encoding="utf-8")
    else:
        print(text)


def run_dvc(study: StudyFolder) -> None:
    """`aliquot run` from Python. Its output passes through `print`, which a notebook shows."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "aliquot", "run"],
        cwd=study.root,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
        encoding="utf-8",
        errors="replace",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        errors, encoding = [], getattr(sys.stdout, "encoding", None) or "utf-8"
        for line in process.stdout or ():
            print(line.encode(encoding, "backslashreplace").decode(encoding), end="")
            if line.lower().startswith("error: "):
                errors.append(line[len("error: ") :].strip())
    if process.returncode:
        raise InputError(errors[0] if errors else f"`dvc repro` ended with the code {process.returncode}.")


def as_released(study: StudyFolder, arguments: Sequence[str]) -> int:
    """Run a command with the code that the study's model carries, which can read the results beside it."""
    command = [sys.executable, "-P", "-B", "-m", "aliquot", *arguments]
    return subprocess.run(command, env=environment_for(study.tracked_model / "code")).returncode


def _migrate(study: StudyFolder) -> None:
    from aliquot.study.migrations import migrate

    require_room(study.root)
    for message in migrate(study):
        print(message, flush=True)


def _environment() -> dict[str, str]:
    scripts = sysconfig.get_path("scripts")
    return {**os.environ, "PATH": os.pathsep.join([scripts, os.environ.get("PATH", "")])}
