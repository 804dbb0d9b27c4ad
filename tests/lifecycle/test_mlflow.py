"""A study as MLflow's own tools and UI show it."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement
from ruamel.yaml import YAML
from sklearn.metrics import recall_score, roc_auc_score

from aliquot.api import Study
from aliquot.runtime.store import files_digest, files_in
from aliquot.tracking.logged_model import write_logged_model
from aliquot_scorer import InputError
from tests.lifecycle.conftest import AWKWARD, awkward_clinic
from tests.processes import browser_page, free_port, serving, started
from tests.studies import aliquot, command, metrics

pytestmark = pytest.mark.xdist_group("lifecycle")

LABELLED = awkward_clinic(patients=40, seed=3).drop(columns="patient")
FRESH = LABELLED.drop(columns=AWKWARD["diagnosis"])
POSITIVE = "+ve (50%)"  # the first in the alphabet, and the model's last class


@pytest.fixture(scope="module")
def folder(finished, tmp_path_factory):
    destination = tmp_path_factory.mktemp("logged") / "model"
    Study(finished).registry.copy("1", "", destination)
    return destination


@pytest.fixture(scope="module")
def model(folder):
    return mlflow.pyfunc.load_model(folder)


def test_the_signature_names_the_inputs_and_the_example_is_no_patient(model):
    inputs = {each.name: each.type.name for each in model.metadata.get_input_schema()}

    assert inputs == {name: "string" if name == "margin" else "double" for name in FRESH}
    assert model.predict(model.input_example).shape == (1, 2)
    assert model.input_example.merge(awkward_clinic().astype({"age": float})).empty


def test_arrays_whole_numbers_and_other_spellings_score_alike(model, finished):
    expected = Study(finished).predict(FRESH).filter(like="p_")
    in_order = FRESH[model.input_example.columns]

    for given in (FRESH.iloc[:, ::-1], FRESH.rename(columns=str.upper), in_order.to_numpy()):
        np.testing.assert_allclose(model.predict(given), expected, atol=1e-9)
    with pytest.raises(InputError, match="5 inputs in order"):
        model.predict(in_order.to_numpy()[:, 1:])


def test_a_parameter_gives_the_shipped_call_and_status(model, finished):
    samples = FRESH.assign(margin=["spiky", *FRESH["margin"][1:]]).set_axis(FRESH.index + 7)
    shipped, columns = Study(finished).predict(samples), ["prediction", "status"]

    results = model.predict(samples, params={"output": "results"})

    assert set(shipped["status"]) == {"ok", "uncertain", "unfamiliar"}
    pd.testing.assert_frame_equal(results[columns], shipped[columns])
    assert list(model.predict(samples, params={"output": "prediction"})) == list(shipped["prediction"])
    for params in ({"output": "call"}, {"outputs": "results"}):
        with pytest.raises(InputError, match="one parameter is `output`"):
            model.predict(samples, params=params)


def test_mlflows_server_takes_its_own_example_rows_and_the_parameter(folder, model):
    rows = FRESH[model.input_example.columns].head(3).assign(**{AWKWARD["size"]: "NA"})
    server = ["mlflow", "models", "serve", "--model-uri", folder, "--env-manager", "local"]
    with serving(*server, health="/ping") as client:
        example = client.post(
            "/invocations", json=json.loads((folder / "serving_input_example.json").read_text())
        )
        body = {"inputs": rows.to_numpy().tolist(), "params": {"output": "results"}}
        results = client.post("/invocations", json=body)

    np.testing.assert_allclose(example.json()["predictions"], model.predict(model.input_example))
    assert "NaN" not in results.text
    assert results.json()["predictions"] == model.predict(rows, {"output": "results"}).to_dict("records")


def test_a_notebook_loads_the_champion_as_the_manual_says_and_evaluates_it(study):
    Study(study).promote()
    manual = (Path(__file__).parents[2] / "docs/registry.md").read_text(encoding="utf-8")
    (cell,) = re.findall(r"```python\n(import mlflow\n.*?)```", manual, re.DOTALL)
    LABELLED.rename(columns={AWKWARD["diagnosis"]: "label"}).to_csv(study / "new.csv", index=False)
    evaluation = f"""
import json, pandas
settings = {{"model_type": "classifier", "evaluator_config": {{"pos_label": {POSITIVE!r}}}}}
found = mlflow.models.evaluate(model, pandas.read_csv("new.csv"), targets="label", **settings).metrics
print(json.dumps([found["roc_auc"], found["recall_score"]]))
"""

    printed = command(sys.executable, "-c", cell.replace("NAME", "thyroid-study") + evaluation, cwd=study)

    shipped, is_ill = Study(study).predict(FRESH), LABELLED[AWKWARD["diagnosis"]] == POSITIVE
    auc = roc_auc_score(is_ill, shipped[f"p_{POSITIVE}"])
    sensitivity = recall_score(is_ill, shipped["prediction"] == POSITIVE)
    assert json.loads(printed.stdout.splitlines()[-1]) == pytest.approx([auc, sensitivity])


@pytest.mark.parametrize(
    ("platform", "machine", "expected"),
    [
        ("linux", "x86_64", {"uvloop", "xgboost-cpu"}),
        ("win32", "AMD64", {"xgboost-cpu"}),
        ("darwin", "arm64", {"uvloop", "xgboost"}),
        ("darwin", "x86_64", {"uvloop", "xgboost", "cryptography"}),
    ],
)
def test_each_platform_gets_its_own_requirements(folder, platform, machine, expected):
    lines = (folder / "requirements.txt").read_text().splitlines()
    marked = [need for need in map(Requirement, lines) if need.marker]
    own = [
        need
        for need in marked
        if need.marker.evaluate({"sys_platform": platform, "platform_machine": machine})
    ]

    assert sorted(need.name for need in own) == sorted(expected | {"numba", "onnxruntime"})
    if "cryptography" in expected:  # an Intel Mac has no wheel of a later release
        assert next(need for need in own if need.name == "numba").specifier.contains("0.62.1")
    assert len({need.specifier for need in marked if "xgboost" in need.name}) == 1
    assert YAML().load(folder / "conda.yaml")["dependencies"][-1] == {"pip": lines}


def test_the_same_model_is_logged_with_the_same_bytes(finished, folder, tmp_path):
    write_logged_model(
        finished / "results/tracked-model", finished / "results/model", again := tmp_path / "m"
    )
    files = [file.relative_to(again) for file in files_in(again)]

    assert Path("MLmodel") in files
    assert files_digest(files_in(again), again) == files_digest([folder / file for file in files], folder)


def test_the_run_names_its_cohorts_and_none_of_their_columns(finished):
    registry = Study(finished).registry
    inputs = registry.client.get_run(registry.resolve("1").run_id).inputs.dataset_inputs
    found = {each.dataset.name: (each.tags[0].value, json.loads(each.dataset.profile)) for each in inputs}

    assert found == {
        "cohort": ("training", {"samples": 120, "patients": 60}),
        "St. Mary's (2)": ("evaluation", {}),
    }
    assert not any(each.dataset.schema for each in inputs)


def test_the_printed_addresses_open_the_runs_and_the_model(study):
    ui = [sys.executable, "-m", "aliquot", "ui", "--port", free_port()]
    with browser_page() as page, started(*ui, cwd=study, stdout=subprocess.PIPE, text=True) as process:
        addresses = (line.split()[1] for line in process.stdout if "/#/" in line)
        page.set_viewport_size({"width": 1920, "height": 900})
        page.goto(next(addresses))
        page.get_by_role("link", name="v1 logistic: first run").wait_for()
        page.locator(".ag-row button").first.click()
        page.get_by_text("could not win: for comparison").wait_for()
        assert page.get_by_text("winner", exact=True).is_visible()
        assert page.get_by_text(f"{metrics(study)['auc_low']:.3f}"[:4]).count()
        page.goto(next(addresses))
        page.get_by_role("link", name="Version 1").wait_for()


def test_a_busy_port_is_named(study):
    with socket.create_server(("127.0.0.1", port := free_port())):
        refused = aliquot("ui", "--port", port, cwd=study, check=False)

    assert refused.returncode and f"Port {port} is in use" in refused.stderr
