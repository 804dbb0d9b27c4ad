"""`aliquot serve` on a real registry, with two versions whose models differ."""

import itertools
import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from aliquot.api import Study
from aliquot.explain.background import summarise
from aliquot.export.convert import to_onnx
from aliquot.models.ensemble import Ensemble
from aliquot.models.logistic import Logistic
from aliquot.models.pipeline import StudyPipeline
from aliquot.models.tracked import TrackedClassifier
from aliquot.scoring.champion import ChampionSource
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot.targets.classes.calibration import Calibration
from aliquot.tracking import history
from aliquot.tracking.logged_model import write_logged_model
from aliquot.tracking.model_folder import save_model
from aliquot_scorer import InputError
from aliquot_scorer.bundle import Manifest, write_bundle
from aliquot_scorer.targets.classes import ClassRule
from tests.cohorts import gaussian_cohort
from tests.processes import serving, wait_until
from tests.scorer.bundles import shares
from tests.studies import SCRIPTS, aliquot

COHORT = gaussian_cohort(width=4)
VIEW = COHORT.views["table"]
COLUMNS = VIEW.preparation.columns()
BODY = {"samples": [dict(zip(COLUMNS.names, row, strict=True)) for row in VIEW.matrix[:3].tolist()]}


def saved_model(folder, labels):
    """An MLflow model folder with its bundle. Returns the tracked model's probabilities for `BODY`."""
    pipeline = StudyPipeline.of(
        [("logistic", Logistic(C=1).fit(VIEW.matrix, labels))], COLUMNS, COLUMNS.names, COHORT.target.output
    )
    background, calibration = summarise(VIEW.matrix, COLUMNS, 0), Calibration(1.2, (0, 0.1))
    rule = ClassRule(COHORT.classes, 0.5, (0.3, 0.3))
    model = TrackedClassifier.of(
        VIEW.preparation, np.arange(4), 4, Ensemble((pipeline,)), calibration, rule, background
    )
    manifest = Manifest.describe(
        name="study",
        preparation=VIEW.preparation,
        matrix=VIEW.matrix,
        groups=COHORT.groups,
        scores=model.predict_prepared(VIEW.matrix),
        target=rule,
        metrics={},
    )
    save_model(model, tracked := folder.with_name("tracked"))
    write_bundle(folder.with_name("bundle"), manifest, to_onnx(model).SerializeToString())
    write_logged_model(tracked, folder.with_name("bundle"), folder)
    return model.predict_proba(BODY["samples"])


def promote(registry, number):
    history.set_champion(registry, number, registry.version_of("champion"), history.PROMOTED, "a test")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    settings = {section: {} for section in Settings.model_fields} | {
        "data": {"path": "data/a.csv", "label": "b"}
    }
    (root / "params.yaml").write_text(json.dumps(settings))
    (root / "dvc.yaml").touch()
    registry, expected = Study(root).registry, {}
    registry.client.create_registered_model(registry.name)
    for number, labels in (("1", COHORT.labels), ("2", 1 - COHORT.labels), ("3", COHORT.labels)):
        expected[number] = saved_model(root / number, labels)
        registry.client.create_model_version(registry.name, (root / number).as_uri())
    # As if version 2 came from another release, and version 3 were damaged in the store.
    code = root / "2/code/aliquot/explain/shap_values.py"
    code.write_text(
        code.read_text(encoding="utf-8").replace('"calibrated probability"', '"its own"'), "utf-8"
    )
    (root / "3/bundle/model.onnx").write_bytes(b"damaged")
    with pytest.raises(InputError, match="aliquot promote"):
        ChampionSource(StudyFolder(root)).wanted()
    promote(registry, "1")
    with serving(SCRIPTS / "aliquot", "serve", cwd=root) as client:

        def follows(number):
            wait_until(lambda: client.get("/health").json()["model"]["version"] == number)

        yield SimpleNamespace(root=root, registry=registry, expected=expected, client=client, follows=follows)


def test_twenty_changes_under_load_lose_no_request_and_mix_no_versions(site):
    done = threading.Event()

    def load():
        versions = []
        while not done.is_set():
            answer = site.client.post("/predict", json=BODY).raise_for_status().json()
            versions.append(answer["model"]["version"])
            np.testing.assert_allclose(shares(answer["results"]), site.expected[versions[-1]], atol=1e-9)
            time.sleep(0.01)
        return [version for version, _ in itertools.groupby(versions)]

    with ThreadPoolExecutor(3) as threads:
        loads = [threads.submit(load) for _ in range(3)]
        try:
            for _ in range(10):
                promote(site.registry, "2")
                site.follows("2")
                site.follows(Study(site.root).rollback("a test"))
        finally:
            done.set()
    assert all(len(each.result()) >= 15 for each in loads)  # the versions that a caller saw, in turn


def test_a_study_records_its_answers_by_every_way_and_shadows_with_a_version(site):
    study, row = Study(site.root), {"id": "Ann"} | BODY["samples"][0]
    frame = study.predict(pd.DataFrame([row]), 2)
    pd.DataFrame([row]).to_csv(site.root / "new.csv", index=False)
    aliquot("predict", "new.csv", "--version", "1", cwd=site.root)
    promote(site.registry, "1")
    with serving(SCRIPTS / "aliquot", "serve", "--shadow", "2", cwd=site.root) as client:
        client.post("/predict", json={"samples": [row]}).raise_for_status()
        outcomes = [{"id": "Ann", "b": COHORT.classes[0]}]
        assert client.post("/outcomes", json={"outcomes": outcomes}).json()["new"] == 1
        wait_until(lambda: len(study.audit("Ann", shadows=True)) == 4)
    assert study.outcomes(pd.DataFrame({"id": ["ann"], "b": COHORT.classes[1]})).corrected == ["Ann"]
    aside = StudyFolder(site.root).cache.rename(site.root / "aside")
    audited = json.loads(aliquot("audit", "Ann", "--shadows", "--json", cwd=site.root).stdout)
    aside.rename(StudyFolder(site.root).cache)
    assert [(each["version"], each["route"], each["shadow"]) for each in audited] == [
        ("2", "python", False),
        ("1", "predict", False),
        ("1", "/predict", False),
        ("2", "/predict", True),
    ]
    for each in audited:
        np.testing.assert_allclose(list(each["scores"].values()), site.expected[each["version"]][0])
    assert audited[0]["request_id"] == frame.attrs["request_id"]


def test_a_damaged_champion_leaves_the_old_one_serving(site):
    site.registry.client.set_registered_model_alias(
        site.registry.name, "champion", "3"
    )  # as MLflow's UI does
    wait_until(lambda: not site.client.get("/health").json()["following"])
    assert site.client.post("/predict", json=BODY).json()["model"]["version"] != "3"


def test_shap_comes_from_the_code_and_model_of_the_version_that_scored(site):
    def explained(number, scale):
        promote(site.registry, number)
        site.follows(number)
        results = site.client.post("/explain", json=BODY).raise_for_status().json()["results"]
        sums = [result["base_value"] + sum(result["contributions"].values()) for result in results]
        np.testing.assert_allclose(sums, site.expected[number][:, 1], atol=1e-9)
        assert (results[0]["scale"], results[0]["values"]) == (scale, BODY["samples"][0])

    explained("1", "calibrated probability")
    explained("2", "its own")
    explainers = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            explainers += [process] * ("aliquot.scoring.shap_process" in process.cmdline())
    assert len(explainers) == 1


def test_the_cache_and_then_the_registry_are_deleted_under_the_server(site):
    def explains(number):
        answer = site.client.post("/explain", json=BODY).raise_for_status().json()
        sums = [each["base_value"] + sum(each["contributions"].values()) for each in answer["results"]]
        np.testing.assert_allclose(sums, site.expected[number][:, 1], atol=1e-9)

    def promoted(number):
        promote(site.registry, number)
        site.follows(number)

    def delete(name):
        """In one step, as the server begins its ledger anew while the rest is still being deleted."""
        shutil.rmtree((site.root / name).rename(site.root / "deleted"))

    promoted("1")  # whose explaining process has yet to start
    delete(".aliquot/cache")
    explains("1")

    promoted("2")
    delete(".aliquot")
    wait_until(lambda: not site.client.get("/health").json()["following"])
    explains("2")
    # Answers went on, so their record began anew. No empty registry did.
    assert [path.name for path in (site.root / ".aliquot").iterdir()] == ["ledger"]

    registry = Study(site.root).registry  # a new one, whose version 2 is another model
    registry.client.create_registered_model(registry.name)
    for _ in range(2):
        registry.client.create_model_version(registry.name, (site.root / "1").as_uri())
    promote(registry, "2")
    wait_until(lambda: site.client.get("/health").json()["following"])
    explains("1")
