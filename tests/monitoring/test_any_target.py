"""A model of each target that is no diagnosis: promoted, served, explained, monitored and recalibrated."""

import time
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import r2_score

from aliquot import Study
from aliquot.cli import main
from aliquot.monitoring.ledger import ledger_location
from aliquot.monitoring.outcomes import StudyForm
from aliquot.monitoring.survey import survey
from aliquot.scoring.shap_process import attributions
from aliquot.stages import STAGES, run_stage
from aliquot.study.folder import StudyFolder
from aliquot_scorer.http.service import Records
from aliquot_scorer.http.sources import Attribution
from aliquot_scorer.ledger import recording
from tests.outcomes import SETTINGS, outcome_table
from tests.processes import browser_page
from tests.scorer.browsing import saved, text, upload
from tests.scorer.servers import served

MODELS = {"ordered": "cumulative-logit", "number": "ridge", "time": "ridge-cox"}
INPUTS = ["patient", "sex", "a", "b"]


@pytest.fixture(scope="module")
def page():
    with browser_page() as opened:
        yield opened


@pytest.fixture(scope="module", params=MODELS)
def promoted(request, tmp_path_factory):
    target = request.param
    folder = StudyFolder(tmp_path_factory.mktemp(target) / "study")
    settings = {
        "candidates": {"families": [{"steps": ["impute", "scale", "one-hot"], "models": [MODELS[target]]}]},
        "validation": {"repeats": 1, "folds": 3},
        "compute.jobs": 1,
    }
    roles = SETTINGS[target] | ({"horizons": ["180", "365"]} if target == "time" else {})
    study = Study.create(folder.root, outcome_table(target, 150), settings=settings, site="site", **roles)
    for stage in STAGES:
        run_stage(folder, stage)
    assert study.promote() == "1"
    return SimpleNamespace(target=target, study=study, folder=folder)


@pytest.fixture
def run(promoted, tmp_path, monkeypatch):
    """A command in the study, which has a ledger of its own for each test."""
    monkeypatch.chdir(promoted.folder.root)
    monkeypatch.setenv("ALIQUOT_LEDGER", str(tmp_path / "ledger.db"))

    def invoke(*arguments, status=0):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.stderr if status == 1 else done.stdout

    return invoke


@pytest.fixture
def client(promoted, run):
    """With the tracked model's SHAP values, which are worked out in this process."""
    folder = promoted.folder
    explainer = SimpleNamespace(
        explain=lambda _, rows: msgspec.convert(attributions(folder.tracked_model, rows), list[Attribution]),
        close=lambda: None,
    )
    records = Records(ledger_location(folder), StudyForm.of(folder.settings.data))
    with served(folder.bundle, explainer=explainer, records=records) as opened:
        yield opened


def concordance_index(values, scores, is_seen=True):
    pairs = np.less.outer(*[np.array(values)] * 2) & np.reshape(np.array(is_seen, bool), (-1, 1))
    return np.less.outer(*[np.array(scores)] * 2)[pairs].mean()


def headline(target, truth, answers):
    if target == "number":
        return "r2", r2_score(truth.dose, answers.prediction)
    if target == "time":
        return "c_index", concordance_index(truth.days, -answers.risk_365, truth.died)
    return "c_index", concordance_index(truth.grade.str[1].astype(int), answers.p_G2 + 2 * answers.p_G3)


def worse(target, table):
    if target == "ordered":
        return table.assign(grade=table.grade.where(table.index % 4 == 0, table.grade.map(_NEXT)))
    return table.assign(dose=table.dose + 12) if target == "number" else table.assign(days=table.days / 3)


_NEXT = {"G1": "G2", "G2": "G3", "G3": "G3"}


def test_every_route_gives_the_same_answer_and_describes_it(promoted, client):
    new = outcome_table(promoted.target, 3, seed=1, prefix="N")[INPUTS]
    expected, samples = promoted.study.predict(new), new.to_dict("records")
    rule, described = promoted.study.scorer().rule, client.get("/openapi.json").json()
    for route, name in (("/predict", "Result"), ("/explain", "ExplainedResult")):
        results = client.post(route, json={"samples": samples}).json()["results"]
        assert [each["prediction"] for each in results] == pytest.approx(expected.prediction.tolist())
        fields = described["components"]["schemas"][name]["properties"]
        assert set(results[0]) <= set(fields)
        assert fields["prediction"]["type"] == ("number" if promoted.target == "number" else "string")
    weights = {"ordered": [0, 1, 2], "number": [1], "time": [0, 1]}[promoted.target]
    totals = [each["base_value"] + sum(each["contributions"].values()) for each in results]
    assert totals == pytest.approx(expected[list(rule.outputs)].to_numpy() @ weights)

    body = {"dataframe_records": samples, "params": {"output": "prediction"}}
    answer = client.post("/invocations", json=body).json()
    assert answer["predictions"] == pytest.approx(expected.prediction.tolist())

    model = f"/v2/models/{promoted.study.scorer().manifest.name}"
    metadata = client.get(model).json()
    inputs = [
        {"name": name, "shape": [3], "datatype": kind, "data": new[name].tolist()}
        for name, kind in (("sex", "BYTES"), ("a", "FP64"), ("b", "FP64"))
    ]
    outputs = {
        each["name"]: each
        for each in client.post(f"{model}/infer", json={"inputs": inputs}).json()["outputs"]
    }
    assert {each["name"]: each["datatype"] for each in metadata["outputs"]} == {
        name: each["datatype"] for name, each in outputs.items()
    }
    for name in {"prediction", "low", "high"} & set(expected):
        assert outputs[name]["data"] == pytest.approx(expected[name].tolist())
    assert "aliquot_samples_total" in client.get("/metrics").text
    assert [each.prediction for each in promoted.study.audit("N000")] == pytest.approx(
        [expected.prediction[0]] * 4
    )


def test_the_page_shows_explains_and_saves_them(promoted, client, page):
    new = outcome_table(promoted.target, 3, seed=1, prefix="N")[INPUTS]
    expected, rule = promoted.study.predict(new), promoted.study.scorer().rule
    page.goto(f"http://{client.address}/")
    upload(page, {"new.csv": new.to_csv(index=False) + "N9,f,high,0\n"})
    assert "raises the" in text(page, "#waterfall")
    first, shown = expected.iloc[0], text(page, "#result")
    if promoted.target == "number":
        assert f"{first.low:.0f} to {first.high:.0f}" in shown and "R²" in text(page, "#headline")
    else:
        assert all(f"{first[name]:.1%}" in shown for name in rule.outputs) and first.prediction in shown
    assert promoted.target != "time" or "By 365 days" in shown
    *rows, refused = saved(page)[1]
    assert list(refused)[: len(expected.columns)] == list(expected.columns)
    for name in rule.columns:
        assert [float(row[name]) for row in rows] == pytest.approx(expected[name].tolist())
        assert refused[name] == ""


def test_outcomes_bear_it_out_until_they_change(promoted, client, run, tmp_path, monkeypatch):
    target, study = promoted.target, promoted.study
    with monkeypatch.context() as patch:
        patch.setattr(recording, "time", SimpleNamespace(time=lambda: time.time() - 90 * 86400))
        answers = study.predict((truth := outcome_table(target, 60, seed=2, prefix="N"))[INPUTS])
    rows = truth.drop(columns=["a", "b"]).to_dict("records")
    assert client.post("/outcomes", json={"outcomes": rows}).json()["new"] == 60
    truth.to_csv(file := tmp_path / "truth.csv", index=False, sep=";", decimal=",")
    assert "60 repeated" in run("outcomes", file)
    key, value = headline(target, truth, answers)
    with study.ledger() as ledger:
        found = survey(study.registry, ledger).main.flat()
    assert found[key] == pytest.approx(value, abs=1e-3) and not found["alarm"]

    study.predict((later := worse(target, outcome_table(target, 150, seed=3, prefix="L")))[INPUTS])
    study.outcomes(later)
    assert "than predicted" in run("monitor", status=3)
    assert (promoted.folder.monitor_figures / "outcomes.svg").exists()
    assert "Sensitivity" not in promoted.folder.monitor_page.read_text(encoding="utf-8")
    assert "two classes" in run("recalibrate", "--prevalence", 0.1, status=1)
    if target == "time":  # the others take the same way
        assert f"{value:.2f} (" in run("evaluate", file)
        assert "C-index (Harrell)" in run("recalibrate")
        assert "each class" not in study.scorer(2).bundle.card
        assert "would be the champion" in run("promote", "--dry-run")
