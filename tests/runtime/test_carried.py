"""Which code a model's own process runs."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import aliquot
from aliquot.runtime.carried import environment_for, installed_files

CHANGES = {
    "edited": lambda code: (code / "aliquot_scorer/arrays.py").write_text("# of another release"),
    "lacking": lambda code: (code / "aliquot_scorer/arrays.py").unlink(),
    "with the study's own": lambda code: (code / "my_models.py").touch(),
}


@pytest.fixture
def code(tmp_path):
    for place, file in installed_files().items():
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, tmp_path / place)
    return tmp_path


def _imported(code):
    command = [sys.executable, "-P", "-B", "-c", "import aliquot; print(aliquot.__file__)"]
    return Path(subprocess.check_output(command, env=environment_for(code), text=True).strip())


def test_a_copy_of_the_installed_code_gives_way_to_it(code):
    (code / "aliquot/__pycache__").mkdir()
    (code / "aliquot/__pycache__/api.pyc").touch()
    assert _imported(code) == Path(aliquot.__file__)


@pytest.mark.parametrize("change", CHANGES)
def test_any_other_code_is_run_itself(code, change):
    CHANGES[change](code)
    assert _imported(code).is_relative_to(code)
