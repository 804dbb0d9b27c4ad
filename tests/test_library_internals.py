"""What Aliquot leans on beyond a library's documented interface, so that an upgrade fails here by name."""

import inspect
import io
import logging
import re
import sqlite3
import threading
from contextlib import closing

import jcamp
import pytest
from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend
from python_multipart import parse_form
from uvicorn.supervisors import Multiprocess

from aliquot.runtime.store import PACKAGES
from aliquot.tracking.client import _PATH_COLUMNS, connect
from aliquot.tracking.location import local_artifacts, local_database
from tests.cohorts import study_at

PRIVATE = re.compile(r"\bsklearn(\.\w+)*\._|from sklearn\S* import .*\b_[a-z]|\._validate_params\b")


def test_nothing_private_of_scikit_learn_is_used():
    files = [file for package in PACKAGES for file in package.rglob("*.py")]
    assert files
    assert [file.name for file in files if PRIVATE.search(file.read_text(encoding="utf-8"))] == []


def test_joblib_asks_the_active_backend_how_many_workers_it_has():
    with parallel_config("threading", n_jobs=1):
        get_active_backend()[0].effective_n_jobs = lambda _: 2
        threads = Parallel()(delayed(threading.get_ident)() for _ in range(2))
    assert threading.get_ident() not in threads  # with one worker, it would have worked here


def test_uvicorn_supervises_workers_given_a_config_and_sockets():
    assert list(inspect.signature(Multiprocess).parameters) == ["config", "sockets"]


def test_jcamp_complains_through_its_modules_print(monkeypatch):
    complaints = []
    monkeypatch.setattr(jcamp, "print", complaints.append, raising=False)
    header = ["##FIRSTX=1", "##LASTX=4", "##NPOINTS=4", "##XYDATA=(X++(Y..Y))"]
    jcamp.read([*header, "1 5 6", "90 7 8", "##END="])
    assert any("X-Check" in each for each in complaints)


def test_python_multipart_logs_under_the_name_that_the_server_silences(caplog):
    headers = {"Content-Type": b"multipart/form-data; boundary=edge"}
    with caplog.at_level(logging.WARNING), pytest.raises(ValueError):
        parse_form(headers, io.BytesIO(b"--edge\r\n: no name\r\n\r\n"), None, None)
    assert {record.name.split(".")[0] for record in caplog.records} == {"python_multipart"}


def test_mlflow_keeps_paths_in_no_other_column_than_those_that_follow_a_move(tmp_path):
    study = study_at(tmp_path)
    client, artifacts = connect(study), local_artifacts(study)
    experiment = client.create_experiment("study", artifacts)
    run = client.create_run(experiment).info.run_id
    model = client.create_logged_model(experiment, source_run_id=run)
    client.create_registered_model("study")
    client.create_model_version("study", model.artifact_location, run)

    with closing(sqlite3.connect(local_database(study))) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        database.row_factory = sqlite3.Row
        found = {
            (table, column)
            for table in tables
            for row in database.execute(f"SELECT * FROM {table}")
            for column, value in dict(row).items()
            if artifacts in str(value)
        }
    assert found == set(_PATH_COLUMNS)


def test_mlflow_compares_a_saved_models_requirements_in_the_function_that_is_skipped(tmp_path, monkeypatch):
    import mlflow.pyfunc

    compared = []
    monkeypatch.setattr("mlflow.utils.environment.warn_dependency_requirement_mismatches", compared.extend)
    mlflow.pyfunc.save_model(tmp_path / "model", loader_module="json", pip_requirements=["numpy"])
    assert "numpy" in compared
