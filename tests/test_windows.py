"""Windows' ways, as far as Linux can be made to share them. `.ci/windows` runs the real thing."""

import os
import sys
from pathlib import Path

import psutil
import pytest

from aliquot.runtime import launch
from aliquot.runtime.store import Store
from aliquot.study.folder import StudyFolder
from aliquot.study.path_length import require_room
from aliquot_scorer.errors import InputError
from tests.studies import ONE_MODEL, SCRIPTS, aliquot, clinic, command

# No git program, and no UTF-8 for a console or, by default, for a file.
NO_UTF_8 = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
AS_ON_WINDOWS = NO_UTF_8 | {"PATH": str(SCRIPTS)}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = tmp_path_factory.mktemp("windows")
    clinic().replace({"malignant": "malin β"}).to_csv(home / "cohort.csv", index=False)
    options = ["--data", home / "cohort.csv", "--label", "diagnosis", *ONE_MODEL]
    aliquot("init", home / "study 1", *options, "--set", r'data.positive="malin \u03b2"', env=AS_ON_WINDOWS)
    return home / "study 1"


def test_init_needs_no_git_program(study):
    assert "data.dvc" in command("git", "ls-tree", "--name-only", "HEAD", cwd=study).stdout
    assert not command("git", "status", "--porcelain", cwd=study).stdout
    command("git", "fsck", "--strict", cwd=study)


def test_names_outside_the_code_page_are_printed(study):
    assert "malin β" in aliquot("check", cwd=study, env=AS_ON_WINDOWS).stdout


def test_a_clone_by_git_for_windows_has_the_same_bytes(study, tmp_path):
    command("git", "clone", "--config", "core.autocrlf=true", study, tmp_path)
    assert (tmp_path / "params.yaml").read_bytes() == (study / "params.yaml").read_bytes()


def test_the_file_for_the_summary_is_not_held_open(study, monkeypatch, capsys):
    def dvc(arguments):
        assert os.environ["ALIQUOT_SUMMARY_FILE"] not in [file.path for file in psutil.Process().open_files()]
        launch.print_summary("β")
        return 0

    monkeypatch.setattr("dvc.cli.main", dvc)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.chdir(study)
    assert launch.repro(StudyFolder.find(), []) == 0
    assert capsys.readouterr().out == "β"


def test_stored_work_that_a_reader_holds_open_is_kept(tmp_path, monkeypatch):
    def denied(*paths):
        raise PermissionError

    (store := Store(tmp_path)).put("held", 1)
    monkeypatch.setattr(Path, "replace", denied)
    store.put("held", 1)
    assert store.get("held") == 1
    with pytest.raises(PermissionError):
        store.put("new", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="its paths end at 4,095 bytes")
def test_a_path_without_room_for_a_study_is_refused_at_once(tmp_path):
    (long := tmp_path.joinpath(*["x" * 99] * ((4000 - len(str(tmp_path))) // 100))).mkdir(parents=True)
    require_room(long.parents[2])
    with pytest.raises(InputError, match="LongPathsEnabled"):
        require_room(long / ("y" * 90))
    assert [path.name for path in long.parents[2].iterdir()] == ["x" * 99]
