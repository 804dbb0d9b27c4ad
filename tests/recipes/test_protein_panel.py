"""The recipe on its simulated cohort, from `init` to a scored assay; and on the real files."""

from io import StringIO

import pandas as pd
import pytest

from aliquot.cohort.storage import load_cohort
from aliquot.evidence.choice import ModelChoice
from aliquot.search.result import SearchResult
from aliquot.study.folder import StudyFolder
from tests.leaks import assert_shareable
from tests.story import assert_one_story
from tests.studies import QUICK, aliquot, metrics, run_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proteins") / "study"
    run_study(folder, "--recipe", "protein-panel", *QUICK, "--set", "explain.samples=10")
    return StudyFolder(folder)


def test_the_panel_is_small_and_holds_most_planted_proteins(study):
    found, panel = metrics(study.root), pd.read_csv(study.figures / "panel.csv")
    assert found["samples"] == 180
    assert found["auc_low"] > 0.7
    assert found["panel_size"] == len(panel) <= 20
    assert panel["Gene"].str.startswith("PLANTED").sum() >= 7


def test_an_assay_of_the_panel_alone_is_scored_as_the_whole_proteome_is(study, tmp_path):
    proteome = study.data / "prospective.pg_matrix.csv"
    matrix, panel = pd.read_csv(proteome, index_col=0), pd.read_csv(study.figures / "panel.csv")["Protein"]
    matrix.loc[panel].drop(columns="Genes").T.to_csv(tmp_path / "assay.csv", index_label="id")
    whole, assay = (
        pd.read_csv(StringIO(aliquot("predict", path, cwd=study.root).stdout))
        for path in (proteome, tmp_path / "assay.csv")
    )
    assert len(assay) == 100
    pd.testing.assert_frame_equal(whole, assay)


def test_the_report_has_the_recipes_figures_and_tables(study):
    saved = {path.stem for path in study.figures.iterdir()}
    assert saved >= {
        *(
            "replicates",
            "volcano-classes-malignant-against-benign",
            "differential-histology",
            "panel-heat-map",
        ),
        *("training-curves", "latent-map", "prior-category", "prior-category-prospective"),
    }


@pytest.mark.cohorts
def test_twenty_proteins_tell_alzheimers_disease(cohorts, tmp_path):
    data, study = cohorts / "alzheimer-csf", StudyFolder(tmp_path / "study")
    aliquot(
        *(
            "init",
            study.root,
            "--recipe",
            "protein-panel",
            "--data",
            data / "Alzheimer.xlsx",
            "--exclude",
            "_*",
        ),
        *("--label", "_primary biochemical AD classification", "--positive", "biochemical AD"),
        *("--set", f"validation.folds_file={data / 'folds.csv'}", "--set", "compute.jobs=1"),
    )
    for stage in ("ingest", "search"):
        aliquot("stage", stage, cwd=study.root)
    scores = SearchResult.load(study.search).scores(load_cohort(study.cohort), False)
    assert ModelChoice.of(scores, 0).corrected.value >= 0.88


def test_the_shareable_edition_holds_no_sample(study):
    assert_shareable(study)


def test_the_report_the_card_the_metrics_and_mlflow_tell_one_story(study):
    assert_one_story(study)
