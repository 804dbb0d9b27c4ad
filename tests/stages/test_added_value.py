"""Added value through the stages: per patient, on an external cohort, and for every target."""

import importlib
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from aliquot.analyses.added_value import render
from aliquot.analyses.added_value.compute import added_value
from aliquot.analyses.added_value.result import load_added_value
from aliquot.analyses.probe import Probe
from aliquot.cohort.blocks import blocks_of
from aliquot.report.facts import Facts
from aliquot.report.first_screen import first_screen
from aliquot.report.sharing import shareable
from aliquot.search.candidates import Step
from aliquot_scorer.kinds.base import COVARIATES
from tests.cohorts import study_at

STAGES = ("ingest", "search", "assess", "train", "export")


def visits(patients, seed, prefix):
    """Two samples of each patient. The marker tells more than the age, and the stage is a coarse guess."""
    rng = np.random.default_rng(seed)
    burden = rng.normal(size=patients)
    table = pd.DataFrame(
        {
            "patient": [f"{prefix}{each}" for each in range(patients)],
            "ill": np.where(burden > 0, "yes", "no"),
            "burden": burden.round(3),
            "grade": np.digitize(burden, [-0.5, 0.5]),
            "days": (300 * np.exp(-burden + rng.normal(0, 0.3, patients))).round() + 1,
            "died": (rng.random(patients) < 0.8).astype(int),
            "age": (60 + 4 * burden + rng.normal(0, 8, patients)).round(),
            "Stage": np.array(["early", "Advanced"])[(burden + rng.normal(0, 1.5, patients) > 0) * 1],
        }
    )
    table.loc[:4, "Stage"] = ""
    table = table.loc[table.index.repeat(2)]
    return table.assign(marker=(table["burden"] + rng.normal(0, 0.5, len(table))).round(3))


def run(root, stages, model, **outcome):
    kept = ["patient", outcome["label"], *outcome.get("time", ()), "age", "Stage", "marker"]
    (root / "data").mkdir()
    (root / "results" / "work").mkdir(parents=True)
    visits(100, 0, "P")[kept].to_csv(root / "data" / "first.csv", index=False)
    visits(80, 1, "Q")[kept].to_csv(root / "data" / "later.csv", index=False)
    roles = {"patient": "patient", "covariates": ["age"], "comparators": ["Stage"]}
    study = study_at(
        root,
        data={"path": "data/first.csv", "external": {"later": "data/later.csv"}, **roles, **outcome},
        candidates={"portfolio": False, "families": [{"steps": ["scale"], "models": [model]}]},
        validation={"repeats": 1},
        decision={"unit": "patient"},
    )
    for stage in stages:
        importlib.import_module(f"aliquot.stages.{stage}").run(study)
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return run(tmp_path_factory.mktemp("added"), STAGES, "logistic", label="ill")


def test_external_rivals_are_fitted_on_training_and_judged_per_patient(study):
    first, later = (each.drop_duplicates("patient") for each in (visits(100, 0, "P"), visits(80, 1, "Q")))
    by_age = LogisticRegression().fit(first[["age"]], first["ill"]).predict_proba(later[["age"]])[:, 1]
    found, staged = load_added_value(study), later[later["Stage"] != ""]
    metrics, winner = found.metrics(), Facts(study).externals["later"].evidence.overall.metrics["auc"]

    assert metrics["external_later_block_covariates_auc"] == pytest.approx(
        roc_auc_score(later["ill"], by_age)
    )
    assert metrics["external_later_added_auc"] == pytest.approx(
        winner.value - roc_auc_score(later["ill"], by_age)
    )
    assert metrics["external_later_comparator_stage_auc"] == pytest.approx(
        roc_auc_score(staged["ill"], staged["Stage"] == "Advanced")
    )
    assert [each.patients for each in found.external["later"]] == [80, 75, 80]


def test_the_shared_first_screen_and_the_card_say_that_it_adds(study):
    facts = Facts(study)
    section = shareable(render(facts, load_added_value(study)))

    assert not any(getattr(block, "fault", None) for block in section.blocks)
    for text in (first_screen(facts, [section], shared=True).gain, facts.bundle.card):
        assert "The other measurements add to “age”" in text
        assert "better than the existing “Stage”" in text
        assert "In “later”" in text
    assert "Stage" not in json.dumps(facts.bundle.manifest.inputs)


@pytest.mark.parametrize(
    ("model", "outcome", "key"),
    [
        ("ridge", {"label": "burden", "target": "number"}, "r2"),
        ("cumulative-logit", {"label": "grade", "target": "ordered"}, "c_index"),
        ("ridge-cox", {"label": "died", "time": ["days"], "horizons": ["365"]}, "c_index"),
    ],
)
def test_other_targets_state_it_in_their_own_criterion(tmp_path, model, outcome, key):
    facts = Facts(run(tmp_path, STAGES[:2], model, **outcome))
    found = added_value(facts.study, facts.cohort, facts.search, {}, None)

    assert found.metrics()[f"added_{key}_low"] > 0
    assert found.metrics()[f"added_to_comparator_stage_{key}_low"] > 0
    assert all(np.isfinite(list(found.metrics().values())))
    assert len(found.figures) > 1


def test_a_blocks_steps_are_refitted_by_themselves_for_follow_up(tmp_path):
    """As the leak audit and the stability of a selection do."""
    study = run(tmp_path, STAGES[:3], "ridge-cox", label="died", time=["days"])
    probe = Probe(study)
    block = next(each.name for each in blocks_of(probe.cohort) if each.name != COVARIATES)
    rows = np.arange(len(probe.cohort.labels))

    (fitted,) = probe.fit_steps((probe.winner.view, (block,)), [Step("screen", {"k": 1})], [rows])

    assert fitted.columns.names == ("marker",)
