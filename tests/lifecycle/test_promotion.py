"""The model's life after training, through the commands and through MLflow's own tools."""

import io
import shutil
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from aliquot.api import Study
from aliquot.tracking.lineage import LOCK_TAG
from aliquot_scorer import InputError, Scorer
from tests.lifecycle.conftest import AWKWARD, WATCH, awkward_clinic
from tests.processes import browser_page, serving
from tests.studies import aliquot, change, command, commit

pytestmark = pytest.mark.xdist_group("lifecycle")

FRESH = awkward_clinic(patients=4, seed=2).drop(columns=["patient", AWKWARD["diagnosis"]])
SAMPLES = FRESH.astype(object).where(FRESH.notna(), None).to_dict("records")


@pytest.fixture(scope="module")
def _two_versions(finished, tmp_path_factory):
    """Version 1 is the champion. Version 2 lacks the best marker, and is the challenger."""
    folder = Path(shutil.copytree(finished, tmp_path_factory.mktemp("versions") / "study"))
    Study(folder).promote()
    change(folder, "data.exclude", ["<script>*"])
    Study(folder).run()
    return folder


@pytest.fixture
def versions(_two_versions, tmp_path):
    return Path(shutil.copytree(_two_versions, tmp_path / "copy"))


def test_a_worse_model_needs_an_override_with_a_reason(versions):
    refused = aliquot("promote", cwd=versions, check=False)
    assert refused.returncode
    assert "pass  ONNX parity" in refused.stdout
    assert (
        'FAIL  no worse than the champion: on the external cohort "St. Mary\'s (2)", paired' in refused.stdout
    )
    with pytest.raises(InputError, match="needs a reason"):
        Study(versions).promote(override=True)
    assert Study(versions).registry.aliases() == {"champion": "1", "challenger": "2"}

    aliquot("promote", "--override", "--reason", "the assay is withdrawn", cwd=versions)
    aliquot("rollback", "--reason", "it is back", cwd=versions)
    Study(versions).registry.client.set_model_version_tag("thyroid-study", "1", "auc", "edited")

    listed = aliquot("models", cwd=versions).stdout
    assert "promoted despite gates, version 2: the assay is withdrawn (failed: no worse than" in listed
    assert "rolled back, version 1: it is back" in listed
    assert Study(versions).registry.version_of("champion") == "1"


def test_a_dry_run_gives_the_exit_status_and_moves_nothing(versions):
    refused = aliquot("promote", "--dry-run", cwd=versions, check=False)
    change(versions, "gates.tolerance", 0.9)
    allowed = aliquot("promote", "--dry-run", cwd=versions)

    assert (refused.returncode, "would not be promoted" in refused.stderr) == (1, True)
    assert "Version 2 would be the champion" in allowed.stdout
    assert Study(versions).registry.version_of("champion") == "1"
    assert len(Study(versions).registry.tags()) == 1


def test_a_threshold_that_gives_up_sensitivity_fails_and_keeps_its_number_in_a_clone(study, tmp_path):
    Study(study).promote()
    change(study, "decision.threshold", 0.95)
    Study(study).run()
    commit(study)
    command("git", "clone", study, clone := tmp_path / "clone")
    for folder in ("data", "results"):  # as `dvc pull` would
        shutil.copytree(study / folder, clone / folder, dirs_exist_ok=True)

    printed = aliquot("run", cwd=clone).stdout

    assert (
        "version 2 of 'thyroid-study'" in printed and "lacks versions that the study has had (1)" in printed
    )
    assert not command("git", "status", "--porcelain", cwd=clone).stdout
    for external, lost in (("paired", "balanced accuracy"), ("not paired", "sensitivity")):
        told = []
        with pytest.raises(InputError, match="failed no worse than the champion"):
            Study(study).promote(tell=told.append)
        assert external in told[-1] and told[-1].endswith(f"Lost: {lost}")
        change(study, "data.external", {})


def test_without_an_external_cohort_the_gate_says_that_it_compares_estimates(versions):
    change(versions, "data.external", {})
    change(versions, "gates.tolerance", 0.5)
    change(versions, "gates.minimum", {"auc": 0.5, "sensitivity_low": 0.999, "sensitivty": 0.1})
    told = []

    with pytest.raises(InputError, match="failed minimum sensitivity_low, minimum sensitivty\\."):
        Study(versions).promote(tell=told.append)

    assert "Did you mean 'sensitivity'" in told[-2]
    assert told[-1].startswith("pass")
    assert "by their own cross-validated estimates" in told[-1]


def test_an_external_cohort_that_the_champion_may_have_trained_on_is_not_used(versions):
    client = Study(versions).registry.client
    client.set_model_version_tag("thyroid-study", "1", "aliquot.externals", "[]")
    client.set_model_version_tag("thyroid-study", "1", "aliquot.samples", "another cohort")
    shutil.rmtree(versions / "versions" / "patients")  # which would show who it was trained on
    told = []
    with pytest.raises(InputError, match="no worse than the champion"):
        Study(versions).promote(tell=told.append)
    assert '", paired' in told[-1]  # as its commit still does
    shutil.rmtree(versions / "versions" / "patients", ignore_errors=True)
    client.set_model_version_tag("thyroid-study", "1", LOCK_TAG, "of no commit")

    Study(versions).promote(reason="test", override=True, tell=told.append)

    assert "not paired" in told[-1]


def test_every_way_to_score_a_version_agrees(study, tmp_path):
    FRESH.to_csv(tmp_path / "new.csv", index=False)
    aliquot("fetch", "1", tmp_path / "model", "--mlflow", cwd=study)
    aliquot("fetch", "challenger", tmp_path / "bundle", cwd=study)
    tracked = mlflow.sklearn.load_model(tmp_path / "model").predict_proba(FRESH)

    printed = pd.read_csv(io.StringIO(aliquot("predict", tmp_path / "new.csv", cwd=study).stdout))
    from_bundle = [
        list(each.probabilities.values()) for each in Scorer.load(tmp_path / "bundle").predict(SAMPLES)
    ]
    server = ["mlflow", "models", "serve", "--model-uri", tmp_path / "model", "--env-manager", "local"]
    with serving(*server, health="/ping") as client:
        served = client.post("/invocations", json={"dataframe_records": SAMPLES}).json()["predictions"]

    assert np.ptp(tracked[:, 1]) > 0.3
    for scores in (
        printed.filter(like="p_"),
        Study(study).predict(FRESH).filter(like="p_"),
        from_bundle,
        served,
    ):
        np.testing.assert_allclose(scores, tracked, atol=1e-9)
    graph = mlflow.onnx.load_model(str(tmp_path / "model"))
    assert graph.SerializeToString() == (study / "results/model/model.onnx").read_bytes()


def test_predict_skips_mlflow_until_the_registry_changes(versions, tmp_path):
    FRESH.to_csv(tmp_path / "new.csv", index=False)
    study = Study(versions)
    # The first question mends the paths of the copied store.
    assert [study.scorer().version for _ in range(2)] == ["1", "1"]

    said = aliquot("predict", tmp_path / "new.csv", cwd=versions, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "Scored with version 1" in said
    assert "onnxruntime" in said and "mlflow" not in said

    study.registry.client.set_registered_model_alias("thyroid-study", "champion", "2")
    assert [study.scorer(version).version for version in (None, 1, None)] == ["2", "1", "2"]
    shutil.rmtree(versions / ".aliquot/cache/versions")
    assert study.scorer().version == "2"


def test_the_server_connects_to_nothing(versions, tmp_path):
    log = tmp_path / "connections.log"
    watched = WATCH | {"CONNECTIONS_LOG": str(log)}
    with serving(sys.executable, "-m", "aliquot", "serve", cwd=versions, env=watched) as client:
        for route in ("/predict", "/explain"):
            assert client.post(route, json={"samples": SAMPLES}).json()["model"]["version"] == "1"
    command(sys.executable, "-c", "import socket; socket.getaddrinfo('127.0.0.2', 0)", env=watched)

    lines = log.read_text().splitlines()
    assert sum(line.startswith("process") for line in lines) >= 3  # the server, its explainer, the control
    assert {line for line in lines if line.startswith("host")} - {"host 127.0.0.1"} == {"host 127.0.0.2"}


def test_mlflows_ui_shows_the_champion_and_why(versions, tmp_path):
    with browser_page() as page, serving(sys.executable, "-m", "aliquot", "ui", cwd=versions) as client:
        page.goto(f"{client.base_url}/#/models/thyroid-study/versions/1")
        page.get_by_text("passed every gate").first.wait_for()
        assert page.get_by_text("champion").first.is_visible()
        page.screenshot(path=tmp_path / "ui.png")
