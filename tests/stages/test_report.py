"""One study with every generic section, whose names look like HTML, formulas, mathtext and paths."""

import json
import shutil
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from aliquot.report.facts import Facts
from aliquot.report.waterfall import draw_waterfall
from aliquot.stages import STAGES, run_stage
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot_scorer import InputError, Scorer
from tests.processes import browser_page
from tests.studies import clinic

ILL, WELL = "<img src=x onerror=alert(1)>", "=well $\\frac{$"
MARKER, EXTERNAL = "$x^$</td><script>a", "../Other (2)"


def cohort(patients, seed, prefix):
    frame = clinic(patients, seed, signal=2, prefix=prefix).rename(columns={"marker": MARKER})
    frame["diagnosis"] = frame.diagnosis.map({"malignant": ILL, "benign": WELL})
    frame["site"] = np.array(["north", "south", "@west"])[np.arange(len(frame)) // 4 % 3]
    frame["sample"] = [f"../{prefix}{row}" for row in range(len(frame))]
    return frame


def run(study, settings):
    """Every stage but the last, in this process."""
    quick = {"validation": {"folds": 3, "repeats": 1}, "explain": {"samples": 20}, "compute": {"jobs": 1}}
    study.params.write_text(json.dumps(dict.fromkeys(Settings.model_fields) | quick | settings))
    shutil.copy(Path(__file__).parents[2] / "dvc.yaml", study.root)
    for stage in STAGES[:-1]:
        run_stage(study, stage)


def first_screen(study):
    return unescape(study.report.read_text(encoding="utf-8").partition("</header>")[0])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("study"))
    study.data.mkdir()
    cohort(60, 0, "P").to_csv(study.data / "cohort.csv", index=False)
    external = cohort(40, 1, "Q")
    external[MARKER] += 2  # an assay that reads high
    external.to_csv(study.data / "external.csv", index=False)
    steps = ["impute", "scale", "one-hot", {"screen": {"k": 3}}]
    settings = {
        "data": {
            **{"path": "data/cohort.csv", "label": "diagnosis", "positive": [ILL], "id": "sample"},
            **{"patient": "patient", "site": "site", "subgroups": ["margin"]},
            "external": {EXTERNAL: "data/external.csv"},
        },
        "candidates": {"families": [{"steps": steps, "models": [{"logistic": {"C": 1}}]}]},
        "stress": {"leak_audit": True, "permutations": 2, "learning_curve": True},
        "report": {"title": "<b>Title", "preface": "<i>For triage.", "waterfalls": ["../P0", "../P1"]},
    }
    run(study, settings)
    return study


def test_external_figures_are_the_bundles_with_its_frozen_threshold(study):
    metrics, truth = json.loads(study.metrics.read_text()), pd.read_csv(study.data / "external.csv").diagnosis
    results = list(Scorer.load(study.bundle).predict_file(study.data / "external.csv"))
    auc = roc_auc_score(truth == ILL, [result.probabilities[ILL] for result in results])
    specificity = recall_score(truth, [result.prediction for result in results], pos_label=WELL)
    assert metrics["external_other_2_auc"] == pytest.approx(auc)
    assert metrics["external_other_2_specificity"] == pytest.approx(specificity)
    header = first_screen(study)
    assert "but it did worse on an external cohort" in header
    assert f"specificity fell from {metrics['specificity']:.0%} to {specificity:.0%}" in header
    assert "the probabilities ran too high" in header


def test_metrics_are_flat_and_hold_no_leaky_figure(study):
    metrics = json.loads(study.metrics.read_text())
    assert (metrics["samples"], metrics["patients"], metrics["winner"]) == (120, 60, "logistic")
    assert metrics["auc_low"] < metrics["auc"] < metrics["auc_high"]
    assert metrics["onnx_max_error"] < 1e-6
    assert metrics["permutation_p"] == pytest.approx(1 / 3)
    assert metrics["site_auc"] > 0.8
    assert all(isinstance(value, int | float | str) and "leak" not in key for key, value in metrics.items())


def test_every_figure_has_its_numbers_and_dvc_its_plots(study):
    figures = {path.stem for path in study.figures.glob("*.svg")}
    assert figures >= {
        *(
            "roc",
            "precision-recall",
            "confusion",
            "calibration",
            "decision-curve",
            "subgroup-auc",
            "site-auc",
        ),
        *("selection-shares", "permutation", "learning-curve", "shap-beeswarm", "shap-dependence"),
        *("external-other-2-roc", "waterfall-sample-p0", "waterfall-sample-p1"),
    }
    for stem in figures:
        ElementTree.parse(study.figures / f"{stem}.svg")
        assert len(pd.read_csv(study.figures / f"{stem}.csv"))
    assert {path.name: list(pd.read_csv(path)) for path in study.plots.iterdir()} == {
        "roc.csv": ["fpr", "tpr"],
        "calibration.csv": ["predicted", "observed"],
        "leaderboard.csv": ["candidate", "criterion"],
    }


def test_a_waterfall_ends_at_the_samples_out_of_fold_probability(study):
    steps = pd.read_csv(study.figures / "waterfall-sample-p1.csv")
    assert steps.contribution.sum() == pytest.approx(Facts(study).out_of_fold[0, 1, 1])
    assert float(steps.set_index("feature").value[MARKER]) == cohort(60, 0, "P")[MARKER][1]


def test_a_moved_study_gives_the_same_bytes(study, tmp_path):
    moved = StudyFolder(shutil.copytree(study.root, tmp_path / "moved"))
    moved.report.unlink()
    run_stage(moved, "report")
    for file in (study.report, study.metrics, *study.figures.iterdir(), *study.plots.iterdir()):
        assert file.read_bytes() == (moved.root / file.relative_to(study.root)).read_bytes(), file.name


def test_any_samples_waterfall_can_be_drawn(study, tmp_path):
    draw_waterfall(study, "../P77", tmp_path / "one.svg")
    draw_waterfall(study, "../P77", tmp_path / "one.PNG")
    assert f"to {Facts(study).out_of_fold[0, 77, 1]:.2f}" in (tmp_path / "one.svg").read_text("utf-8")
    assert (tmp_path / "one.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("sample", "file", "message"),
    [
        ("../p77", "a.svg", "Did you mean"),
        ("../P77", "a.txt", "SVG or PNG"),
        ("../P77", "no/a.svg", "cannot be written"),
    ],
)
def test_a_waterfall_that_cannot_be_drawn_says_why(study, tmp_path, sample, file, message):
    with pytest.raises(InputError, match=message):
        draw_waterfall(study, sample, tmp_path / file)


def test_in_a_browser(study):
    requests, complaints = [], []
    with browser_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(study.report.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [study.report.as_uri()]
        assert not complaints
        assert page.inner_text("h1") == "<b>Title"
        assert page.inner_text(".preface") == "<i>For triage."
        assert ILL in page.inner_text(".verdict")
        assert MARKER in page.inner_text("main")
        assert not page.locator("script, [onerror]").count()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.inner_text("body").count("not a medical device") == 1
        assert page.locator(".distrust").bounding_box()["y"] < 600
        checklist = page.locator("section").last.inner_text()
        sites = page.locator("nav li").all_inner_texts().index("Sites") + 1
        assert f"23b Performance across clusters\tFilled\tSee section {sites}." in checklist
        for media, width in (("screen", 400), ("print", 680)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.cohorts
@pytest.mark.parametrize(
    ("exclude", "expected"),
    [(["_*"], ["worse at sites that it had not seen"]), ([], ["'_t-tau [ng/L]'", "'_p-tau [ng/L]'"])],
)
def test_the_first_screen_owns_up_on_a_real_proteome(cohorts, tmp_path, exclude, expected):
    study = StudyFolder(tmp_path)
    study.data.mkdir()
    shutil.copy(cohorts / "alzheimer-csf" / "Alzheimer.xlsx", study.data)
    data = {
        "path": "data/Alzheimer.xlsx",
        "kind": "omics",
        "label": "_primary biochemical AD classification",
        "positive": ["biochemical AD"],
        "site": "_collection site",
        "exclude": exclude,
    }
    family = {"steps": ["impute", "scale", "one-hot"], "models": [{"logistic": {"C": 0.1}}]}
    run(study, {"data": data, "candidates": {"families": [family]}})
    assert all(phrase in first_screen(study) for phrase in expected)
