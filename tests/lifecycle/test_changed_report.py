import pytest
from mlflow.artifacts import download_artifacts

from aliquot.api import Study
from tests.studies import aliquot, change

pytestmark = pytest.mark.xdist_group("lifecycle")


def test_a_new_title_reaches_mlflow_without_a_new_version(study, tmp_path):
    change(study, "report.title", "Second thoughts")

    assert "as before" in aliquot("run", cwd=study).stdout
    aliquot("stage", "register", cwd=study)

    registry = Study(study).registry
    (version,) = registry.versions()
    experiment = registry.client.get_experiment_by_name(registry.name).experiment_id
    newest, first = registry.client.search_runs([experiment], "params.winner = 'logistic'")
    assert (version.run_id, version.tags["latest_run"]) == (first.info.run_id, newest.info.run_id)
    assert newest.data.params["report.title"] == "Second thoughts"
    download_artifacts(f"{newest.info.artifact_uri}/report.html", dst_path=str(tmp_path))
    assert "<h1>Second thoughts</h1>" in (tmp_path / "report.html").read_text(encoding="utf-8")
