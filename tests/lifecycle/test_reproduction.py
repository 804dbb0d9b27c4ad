"""A study under real DVC and MLflow: rerun, copied, moved, experimented on."""

import json
import re
import shutil

import pandas as pd
import pytest
from mlflow import MlflowClient

from aliquot.api import Study
from aliquot.runtime.store import files_digest, files_in
from aliquot_scorer import Scorer
from tests.lifecycle.conftest import AWKWARD
from tests.studies import aliquot, command, metrics

pytestmark = pytest.mark.xdist_group("lifecycle")


def stages_run(output):
    return re.findall(r"Running stage '(\w+)'", output)


def test_a_run_ends_with_its_result_and_the_next_command(finished):
    printed, result = (finished.parent / "first run.log").read_text(), metrics(finished)

    assert f"AUC     {result['auc']:.3f}" in printed
    assert "Next    aliquot promote" in printed
    assert 0.5 < result["auc_low"] < result["auc"] < result["auc_high"]
    assert (result["samples"], result["patients"], result["winner"]) == (120, 60, "logistic")
    assert result["onnx_max_error"] < 1e-9
    assert len(Scorer.load(finished / "results/model").manifest.answers) == 32
    predictions = pd.read_csv(finished / "results/predictions.csv")
    assert predictions.groupby("patient")["fold"].nunique().max() == 1


def test_init_and_a_run_connect_to_nothing(finished):
    lines = (finished.parent / "connections.log").read_text().splitlines()

    assert any("stage register" in line for line in lines)
    assert {line for line in lines if line.startswith("host")} <= {"host 127.0.0.1", "host localhost"}


def test_git_holds_no_patient_data(finished):
    tracked = set(command("git", "ls-files", cwd=finished).stdout.splitlines())
    (number,) = (finished / "versions").glob("*.json")
    assert json.loads(number.read_text()).keys() == {"format", "name", "version", "result"}
    pointer = f"versions/patients/{number.stem[-16:]}.json.dvc"
    assert tracked - {f"versions/{number.name}", pointer, "versions/patients/.gitignore"} == {
        *(".dvc/.gitignore", ".dvc/config", ".dvcignore", ".gitignore", "data.dvc", "dvc.lock", "dvc.yaml"),
        *(".gitattributes", "params.yaml", "results/metrics.json"),
    }


def test_mlflow_has_the_run_with_its_candidates_and_figures(finished):
    registry = Study(finished).registry
    client: MlflowClient = registry.client
    run = client.get_run(registry.resolve("challenger").run_id)

    assert run.info.status == "FINISHED"
    assert run.data.metrics["auc"] == metrics(finished)["auc"]
    assert run.data.params["data.label"] == AWKWARD["diagnosis"]
    children = client.search_runs([run.info.experiment_id], f"tags.mlflow.parentRunId = '{run.info.run_id}'")
    assert {child.info.run_name for child in children} == {"logistic", "baseline"}
    assert {"report.html", "figures"} <= {each.path for each in client.list_artifacts(run.info.run_id)}


def test_a_copy_refits_nothing_and_leaves_the_original_alone(finished, study):
    before = files_digest(files_in(finished), finished)

    printed = command("dvc", "repro", cwd=study).stdout
    aliquot("promote", cwd=study)

    assert stages_run(printed) == ["stamp", "register"]
    assert not command("git", "status", "--porcelain", cwd=study).stdout
    assert [version.number for version in Study(study).registry.versions()] == ["1"]
    assert files_digest(files_in(finished), finished) == before


def test_a_moved_study_registers_again_once_its_store_is_deleted(study):
    Study(study).scorer()
    moved = study.rename(study.with_name("moved #1 100%?"))
    shutil.rmtree(moved / ".aliquot/cache")
    assert Study(moved).scorer().version == "1"

    shutil.rmtree(moved / ".aliquot")
    assert "the new challenger" in aliquot("run", cwd=moved, env={"PATH": "/usr/bin:/bin"}).stdout
    assert sorted(path.name for path in moved.parent.iterdir()) == [moved.name]


def test_a_clone_rebuilds_every_output_byte_for_byte(finished, tmp_path):
    command("git", "clone", finished, tmp_path / "clone")
    shutil.copytree(finished / "data", tmp_path / "clone/data")

    assert "search" in stages_run(command("dvc", "repro", cwd=tmp_path / "clone").stdout)
    assert not command("git", "status", "--porcelain", cwd=tmp_path / "clone").stdout


def test_an_experiment_on_the_threshold_reruns_no_search_and_moves_no_alias(study):
    printed = command("dvc", "exp", "run", "--temp", "-S", "decision.threshold=0.3", cwd=study).stdout

    assert "assess" in stages_run(printed)
    assert not {"ingest", "search"} & set(stages_run(printed))
    registry = Study(study).registry
    experiment = registry.client.get_experiment_by_name(registry.name).experiment_id
    assert len(registry.client.search_runs([experiment], "metrics.threshold = 0.3")) == 1
    assert (registry.aliases(), len(registry.versions())) == ({"challenger": "1"}, 1)
    assert not command("git", "status", "--porcelain", cwd=study).stdout


def test_dvc_shows_the_metrics_and_plots(study):
    shown = json.loads(command("dvc", "metrics", "show", "--json", cwd=study).stdout)
    assert shown[""]["data"]["results/metrics.json"]["data"] == metrics(study)
    plots = json.loads(command("dvc", "plots", "show", "--json", cwd=study).stdout)
    assert not plots.get("errors")
    assert {name.rpartition("::")[2] for name in plots["data"]} == {"ROC", "Calibration", "Leaderboard"}


def test_a_fault_in_the_settings_stops_the_run_and_leaves_the_results(study):
    params = study / "params.yaml"
    params.write_text(params.read_text().replace("  repeats:", "  repeets:"))

    failed = command("dvc", "repro", cwd=study, check=False)

    assert failed.returncode
    assert "Did you mean 'repeats'?" in failed.stderr
    assert (study / "results/model/model.onnx").is_file()
