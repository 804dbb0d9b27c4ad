"""A number, a grade and a time, from a file through the stages to the scorer's answers and the report."""

import csv
import json
from importlib import import_module

import msgspec
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from aliquot.export.parity import run_graph
from aliquot.report.facts import Facts
from aliquot.report.sharing import shareable
from aliquot.targets import target_of
from aliquot_scorer.batch import predict_to_csv
from aliquot_scorer.bundle import read_bundle
from aliquot_scorer.scorer import Scorer
from tests.cohorts import study_at

MODELS = {"number": "ridge", "ordered": "cumulative-logit", "time": "ridge-cox"}


def visits(target, patients, seed):
    """Two of each patient, whose outcome is 50 + 10 a, give or take 3, or a grade of that."""
    rng = np.random.default_rng(seed)
    own = rng.normal(size=(patients, 3))
    value = 50 + 10 * own[:, 0] + 3 * own[:, 2]
    outcome = (
        value.round(2) if target == "number" else np.array(["I", "II", "III"])[np.digitize(value, [45, 55])]
    )
    features = own[:, :2].repeat(2, axis=0) + rng.normal(0, 0.1, (2 * patients, 2))
    names = np.repeat([f"P{seed}-{each}" for each in range(patients)], 2)
    table = pd.DataFrame(features.round(3), columns=["a", "b"]).assign(patient=names)
    if target == "time":  # the higher that value, the sooner the event
        times, ends = np.exp((50 - value) / 10), rng.uniform(0, 5, patients)
        return table.assign(years=np.minimum(times, ends).repeat(2), outcome=1 * (times < ends).repeat(2))
    return table.assign(outcome=outcome.repeat(2))


def built(folder, target, unit):
    (folder / "data").mkdir()
    visits(target, 50, 0).to_csv(folder / "data" / "cohort.csv", index=False)
    visits(target, 30, 1).to_csv(folder / "data" / "other.csv", index=False)
    study = study_at(
        folder,
        data={
            **{"path": "data/cohort.csv", "label": "outcome", "patient": "patient", "target": target},
            "external": {"other": "data/other.csv"},
            **({"time": "years", "horizons": ["1.50", "0.5"]} if target == "time" else {}),
        },
        candidates={"portfolio": False, "families": [{"steps": ["impute"], "models": [MODELS[target]]}]},
        validation={"repeats": 1, "folds": 3},
        decision={"unit": unit},
    )
    study.cohort.parent.mkdir(parents=True)
    for stage in ("ingest", "search", "assess", "train", "export"):
        import_module(f"aliquot.stages.{stage}").run(study)
    return study


@pytest.fixture(scope="module")
def number(tmp_path_factory):
    return built(tmp_path_factory.mktemp("number"), "number", "sample")


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    return built(tmp_path_factory.mktemp("grades"), "ordered", "patient")


@pytest.fixture(scope="module")
def follow_up(tmp_path_factory):
    return built(tmp_path_factory.mktemp("follow-up"), "time", "patient")


def printed(study, text, capsys):
    (file := study.root / "new.csv").write_text(text)
    capsys.readouterr()
    predict_to_csv(Scorer(read_bundle(study.bundle)), [file], keep_going=True)
    return list(csv.DictReader(capsys.readouterr().out.splitlines()))


def test_a_number_is_answered_with_its_interval(number, capsys):
    usual, far, bad = printed(number, "a,b\n1,0\n900,0\nhigh,0\n", capsys)
    assert list(usual) == ["id", "prediction", "low", "high", "status", "reason"]
    cohort = visits("number", 50, 0)
    plain = LinearRegression().fit(cohort[["a", "b"]].to_numpy(), cohort["outcome"])
    low, value, high = (float(usual[key]) for key in ("low", "prediction", "high"))
    assert value == pytest.approx(plain.predict([[1, 0]])[0], abs=0.3)
    assert (value - low, high - value) == pytest.approx([1.645 * np.hypot(3, 1)] * 2, rel=0.2)
    assert (usual["status"], far["status"], bad["status"], bad["low"]) == ("ok", "unfamiliar", "refused", "")
    rule = read_bundle(number.bundle).manifest.target
    answer = json.loads(msgspec.json.encode(rule.result("s", rule.answers[0], [0.0], True)))
    assert answer == {"id": "s", "status": "ok", "prediction": 0.0, "low": -rule.reach, "high": rule.reach}


def test_a_patient_gets_one_grade(grades, capsys):
    low, high = printed(grades, "patient,a,b\nx,-1.5,0\nx,-1.4,0\ny,1.5,0\ny,1.6,0\n", capsys)
    assert (low["prediction"], high["prediction"], high["samples"]) == ("I", "III", "2")
    assert sum(float(high[f"p_{grade}"]) for grade in ("I", "II", "III")) == pytest.approx(1, abs=1e-5)
    assert read_bundle(grades.bundle).manifest.metrics["units"] == 50


def test_a_patient_gets_a_risk_by_each_horizon(follow_up, capsys):
    low, high = printed(follow_up, "patient,a,b\nx,-1.5,0\nx,-1.4,0\ny,1.5,0\ny,1.6,0\n", capsys)
    assert (low["prediction"], high["prediction"], high["samples"]) == ("low risk", "high risk", "2")
    assert (
        float(low["risk_0.5"]) < float(low["risk_1.50"]) < float(high["risk_0.5"]) <= float(high["risk_1.50"])
    )


def test_the_report_draws_the_risks(follow_up):
    facts, modules = Facts(follow_up), ("performance", "calibration")
    sections = [import_module(f"aliquot.targets.time.analyses.{name}").render(facts) for name in modules]
    figures = [each for section in sections for each in section.blocks if hasattr(each, "svg")]
    assert [each.fault for each in figures] == [None] * 4
    assert "events are few" in sections[0].concerns[0]
    assert facts.externals["other"].evidence.overall.metrics["c_index"].value > 0.8


@pytest.mark.parametrize("name", ["number", "grades"])
def test_a_recalibration_is_written_into_the_graph(name, request):
    bundle, rows = (
        read_bundle(request.getfixturevalue(name).bundle),
        np.random.default_rng(0).normal(size=(9, 2)),
    )
    shifts = (0.0, 0.4, -1.0)[-len(bundle.manifest.target.outputs) :]
    adjustment = target_of(bundle.manifest.target).recalibrator().adjustment({"slope": 0.7, "shifts": shifts})
    expected = adjustment.apply(run_graph(bundle.graph, rows))
    assert run_graph(adjustment.of_graph(bundle.graph)[0], rows) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("name", "target"), [("number", "number"), ("grades", "ordered")])
def test_the_report_draws_them_and_shares_only_groups(name, target, request):
    facts = Facts(request.getfixturevalue(name))
    section = import_module(f"aliquot.targets.{target}.analyses.performance").render(facts)
    external = facts.account.external_blocks(facts, "other", facts.externals["other"], "external")
    figures = [each for each in (*section.blocks, *external) if hasattr(each, "svg")]
    assert [each.fault for each in figures] == [None] * 4
    shared = {each.name: each.data for each in shareable(section).blocks if hasattr(each, "svg")}
    assert "bland-altman" not in shared
    assert max(pd.Series(shared["calibration"]["curve"]).value_counts()) <= 50 / 5
    assert facts.externals["other"].evidence.overall.metrics[facts.account.key].value > 0.8
