"""What is saved in mid-run is never credited with a result that it did not make."""

import os
import shutil

import pytest

from aliquot import Study, stages
from aliquot.stages import ingest, run_stage
from aliquot.study.folder import StudyFolder
from aliquot.study.params import parse
from aliquot_scorer.errors import InputError
from tests.studies import ONE_MODEL, QUICK, aliquot, change, clinic, command

# Saves params.yaml while it is fitted, as a person would in an editor.
MEDDLING = """
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Meddling(LogisticRegression):
    def fit(self, X, y):
        if "seed: 0" in (text := Path("params.yaml").read_text()):
            Path("params.yaml").write_text(text.replace("seed: 0", "seed: 1"))
        return super().fit(X, y)
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    home = tmp_path_factory.mktemp("inputs")
    clinic().to_csv(home / "cohort.csv", index=False)
    aliquot("init", "study", "--data", "cohort.csv", "--label", "diagnosis", *QUICK, *ONE_MODEL, cwd=home)
    (home / "study/meddling.py").write_text(MEDDLING)
    change(home / "study", "candidates.extra", ["meddling.Meddling"])
    return home / "study"


@pytest.fixture
def study(made, tmp_path):
    return shutil.copytree(made, tmp_path / "study")


@pytest.fixture
def stage(study, monkeypatch):
    """Runs a stage in this process, as DVC would start it."""
    monkeypatch.setattr(os, "environ", os.environ | {"DVC_STAGE": "any"})
    monkeypatch.setattr(StudyFolder, "allow_own_code", lambda study: None)
    return lambda name: run_stage(StudyFolder(study), name)


def append(file, text):
    file.write_text(file.read_text() + text)


EDITS = {
    "params.yaml": lambda study: change(study, "data.exclude", ["noise"]),
    "The data": lambda study: append(study / "data/cohort.csv", "\n"),
    "The study's code": lambda study: append(study / "meddling.py", "\n"),
}


def test_dvc_records_no_search_whose_settings_were_saved_meanwhile(study):
    stopped = command("dvc", "repro", cwd=study, check=False)

    assert "params.yaml changed after this run began" in stopped.stderr
    assert list(parse((study / "dvc.lock").read_bytes(), "dvc.lock")["stages"]) == ["stamp", "ingest"]
    assert not (study / "results/work/search").exists()

    for name in ("data/.DS_Store", "poster.py"):
        (study / name).write_text("# Nothing that the study reads.")
    again = aliquot("run", "search", cwd=study).stdout
    assert "Running stage 'search'" in again
    assert "Running stage 'ingest'" not in again


@pytest.mark.parametrize("what", EDITS)
def test_a_stage_publishes_nothing_if_an_input_was_saved_while_it_ran(study, stage, monkeypatch, what):
    stage(stages.STAGES[0])
    run = ingest.run
    monkeypatch.setattr(ingest, "run", lambda folder: (run(folder), EDITS[what](study)))
    with pytest.raises(InputError, match=f"{what} changed"):
        stage("ingest")
    assert not (study / "results/work/cohort").exists()


@pytest.mark.parametrize("what", EDITS)
def test_a_save_between_a_stages_end_and_dvcs_look_undoes_that_stage(study, stage, what):
    stage("stamp")
    stage("ingest")
    EDITS[what](study)
    with pytest.raises(InputError, match=f"{what} changed"):
        stage("search")
    assert not (study / "results/work/cohort").exists()


def test_a_comment_the_gates_and_an_unrelated_script_stop_nothing(study, stage):
    stage("stamp")
    change(study, "gates.minimum", {"auc": 0.7})
    append(study / "params.yaml", "# A thought.\n")
    (study / "poster.py").touch()
    stage("ingest")
    assert (study / "results/work/cohort").exists()


def test_check_and_the_first_stage_refuse_a_setting_without_effect(study, stage):
    change(study, "prepare.omics.replicates", "age")
    for attempt in Study(study).check, lambda: stage("stamp"):
        with pytest.raises(InputError, match=r"`prepare\.omics\.replicates` has no effect"):
            attempt()


def test_init_puts_the_ids_of_waterfalls_under_dvc(made, tmp_path):
    settings = {"report.waterfalls": ["P007"]}
    root = Study.create(tmp_path, made / "data/cohort.csv", label="diagnosis", settings=settings).root
    assert StudyFolder(root).waterfall_ids() == ["P007"]
    assert "data.dvc" in command("git", "ls-files", cwd=root).stdout
    assert "P007" not in command("git", "log", "--patch", cwd=root).stdout
