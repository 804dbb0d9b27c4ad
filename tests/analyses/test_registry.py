"""One study, whose stages run in this process."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from aliquot import Study
from aliquot.analyses import ANALYSES, permutation
from aliquot.analyses.registry import result_of
from aliquot.models.network import NetworkClassifier
from aliquot.stages import STAGES, run_stage
from aliquot.study.folder import StudyFolder
from aliquot.study.params import parse
from tests.studies import change, clinic, metrics

SETTINGS = {
    "candidates.portfolio": False,
    "candidates.families": [
        {"steps": ["impute", {"screen": {"k": 2}}], "models": [{"network": {"hidden": [4], "epochs": 3}}]}
    ],
    "data.external": {"north": "data/north.csv"},
    "stress.permutations": 1,
    "stress.oversampling_seeds": 1,
    "validation.folds": 2,
    "validation.repeats": 1,
    "explain.samples": 10,
    "compute.jobs": 1,
}


def table(patients, seed):
    frame = clinic(patients, seed, signal=3, prefix=f"P{seed}")
    return frame[["diagnosis", "age", "marker", "noise"]][::2]


def run(root, *stages):
    for stage in stages:
        run_stage(StudyFolder(root), stage)
    return StudyFolder(root)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("analyses") / "study"
    Study.create(root, table(20, 0), label="diagnosis")
    table(12, 1).to_csv(root / "data/north.csv", index=False)
    for key, value in SETTINGS.items():
        change(root, key, value)
    return run(root, *STAGES[: STAGES.index("report")]).root


@pytest.fixture
def root(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def test_a_new_analysis_is_one_module_and_one_line(root, monkeypatch):
    monkeypatch.setitem(ANALYSES, "results", [*ANALYSES["results"], "tests.analyses.toy"])
    study, largest = run(root, "analyse", "report"), np.max(table(20, 0).age)
    assert metrics(root)["largest_input"] == largest
    assert f"It is {largest}." in study.report.read_text(encoding="utf-8")


def test_the_report_fits_and_scores_nothing(root):
    code = (
        "import sys; from aliquot.stages import run_stage; from aliquot.study.folder import StudyFolder;"
        "run_stage(StudyFolder.find(), 'report');"
        "fitting = {'sklearn', 'numba', 'shap', 'aliquot.search.engine', 'aliquot.cohort.build'};"
        "print(*fitting & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == ""
    page = StudyFolder(root).report.read_text(encoding="utf-8")
    assert all(title in page for title in ("The neural network", "External cohorts", "Correlations"))
    assert ": row " in page and "sample “row" not in page


def test_a_new_threshold_refits_no_model(root, monkeypatch):
    before = metrics(root)
    change(root, "decision.threshold", 0.25)
    monkeypatch.setattr(NetworkClassifier, "fit", None)
    monkeypatch.setattr("aliquot.search.engine.fit_split", None)
    run(root, "assess", "train", "export", "analyse")
    assert metrics(root)["threshold"] == 0.25 != before["threshold"]
    assert metrics(root)["paper_auc_median"] == before["paper_auc_median"]


def test_a_stored_result_is_not_reused_for_other_settings(root):
    change(root, "stress.permutations", 2)
    run(root, "analyse")
    assert len(result_of(permutation, StudyFolder(root)).null) == 2


def test_the_card_has_the_external_figures_of_the_metrics_before_any_report(finished):
    study, found = StudyFolder(finished), metrics(finished)
    card = (study.bundle / "model-card.md").read_text(encoding="utf-8").partition("## External cohorts")[2]
    assert f"| AUC | {found['external_north_auc']:.2f} ({found['external_north_auc_low']:.2f}" in card
    assert not study.report.exists()


def test_only_the_report_depends_on_its_title(finished):
    stages = parse((finished / "dvc.yaml").read_bytes(), "dvc.yaml")["stages"]
    assert [name for name, stage in stages.items() if "report" in stage.get("params", [])] == ["report"]


def test_no_analysis_imports_a_slow_library_as_it_loads():
    code = (
        "import sys, aliquot.stages.analyse; from aliquot.analyses import ANALYSES;"
        "[__import__(path) for part in ANALYSES.values() for path in part];"
        "print(*{'sklearn', 'numba', 'shap', 'pandas', 'matplotlib', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
