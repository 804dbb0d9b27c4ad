"""On Linux, `aliquot`, `dvc` and `mlflow` begin with their libraries loaded, which spares each seconds.

That holds whoever starts them: a test, a shell, DVC or the product. With `COLD` they start as for a user.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

COLD = {"TESTS_FORK_SERVER": ""}
HOOK = Path(__file__).with_name("hook")


def first_on_path(folder):
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def needs_fresh_start(variables):
    """Python reads these only as it starts. A fork does take over the search path."""
    return any(name.startswith(("PYTHON", "LC_", "LANG")) for name in variables.keys() - {"PYTHONPATH"})


@contextmanager
def fork_server(address):
    if sys.platform != "linux":
        yield
        return
    options = {"cwd": HOOK.parents[2], "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-m", f"{__name__}.server", address], **options) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        assert server.stdout.readline()
        for name, value in (dict.fromkeys(COLD, str(address)) | first_on_path(HOOK)).items():
            patch.setenv(name, value)
        yield
