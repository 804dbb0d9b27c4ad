"""A study that answers for each slide, from `init` to its report, with the stages run in this process."""

import importlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from aliquot import Study
from aliquot.analyses.permutation import shuffled_labels
from aliquot.cohort.storage import load_cohort
from aliquot.scaffold.unit import answers_for_patients
from aliquot.scoring.shap_process import unit_attributions
from aliquot.study.folder import StudyFolder
from aliquot.study.params import validate
from aliquot.tracking.frames import score_frame
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.pyfunc import ModelFunction
from aliquot_scorer.errors import InputError
from aliquot_scorer.pool import with_units
from aliquot_scorer.scorer import Scorer
from tests.scorer.bundles import AXIS

STAGES = ("stamp", "ingest", "search", "assess", "train", "export", "analyse", "report")


def slides(patients, seed):
    """Each patient has a normal and a tumour slide, of eight regions."""
    rng, slide = np.random.default_rng(seed), np.repeat(np.arange(2 * patients), 8)
    frame = pd.DataFrame(rng.normal(size=(len(slide), 3)).round(4), columns=["a", "b", "c"])
    frame["a"] += 0.8 * (slide % 2)
    return frame.assign(
        patient=[f"P{seed}-{each // 2}" for each in slide],
        slide=[f"S{seed}-{each}" for each in slide],
        hospital=np.where(slide // 2 % 2, "north", "south"),
        diagnosis=np.where(slide % 2, "tumour", "normal"),
    )


def created(root, frame, **settings):
    model = {
        "candidates.portfolio": False,
        "candidates.families": [{"steps": ["impute"], "models": ["logistic"]}],
    }
    settings = {"decision.unit": "slide", "validation.repeats": 1, "compute.jobs": 1} | model | settings
    return Study.create(root, frame, label="diagnosis", patient="patient", site="hospital", settings=settings)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = tmp_path_factory.mktemp("units")
    slides(12, 1).to_csv(home / "later.csv", index=False)
    settings = {
        "data.external.later": str(home / "later.csv"),
        "explain.samples": 10,
        "stress.learning_curve": True,
    }
    study = StudyFolder(created(home / "study", slides(20, 0), **settings).root)
    study.assessment.parent.mkdir(parents=True, exist_ok=True)
    for stage in STAGES:
        importlib.import_module(f"aliquot.stages.{stage}").run(study)
    return study


def test_the_headline_and_the_external_result_are_per_slide(study):
    metrics, told = json.loads(study.metrics.read_text()), pd.read_csv(study.predictions)
    assert (metrics["samples"], metrics["units"], metrics["patients"]) == (320, 40, 20)
    assert metrics["auc"] > metrics["sample_auc"] + 0.1
    assert metrics["site_auc"] > metrics["sample_auc"] + 0.1
    assert metrics["threshold"] != metrics["sample_threshold"]
    assert (told.groupby("unit")["unit_p_tumour"].nunique() == 1).all()
    scorer = Scorer.load(study.bundle)
    assert scorer.columns.names == ("a", "b", "c")
    later = score_frame(scorer, slides(12, 1), None, False, unit_column="slide")
    assert metrics["external_later_auc"] == pytest.approx(roc_auc_score(np.arange(24) % 2, later["p_tumour"]))
    assert metrics["external_later_unfamiliar"] == np.mean(later["status"] == "unfamiliar")


def test_a_frame_is_pooled_only_if_the_caller_says_so_and_the_tracked_model_agrees(study, tmp_path):
    scorer, frame = Scorer.load(study.bundle), slides(2, 2).set_axis(range(100, 132))
    assert score_frame(scorer, frame, None, False).index.equals(frame.index)
    pooled = score_frame(scorer, frame, None, False, unit_column="slide")
    assert pooled.index.tolist() == ["S2-0", "S2-1", "S2-2", "S2-3"]
    one = score_frame(scorer, frame[["a", "b", "c"]].iloc[:8], None, False, unit="S2-0")
    pd.testing.assert_frame_equal(one, pooled.iloc[:1], check_dtype=False)
    with pytest.raises(InputError, match="patients 'P2-0', 'P2-1'"):
        score_frame(scorer, frame.drop(columns="slide"), None, False, unit="all")
    shutil.copytree(study.bundle, shutil.copytree(study.tracked_model, tmp_path / "model") / BUNDLE)
    tracked = ModelFunction(tmp_path / "model").predict(frame, {"output": "units"})
    assert tracked["p_tumour"].to_numpy() == pytest.approx(pooled["p_tumour"].to_numpy())


def test_a_units_explanation_adds_up_to_its_probability(study):
    scorer, samples = Scorer.load(study.bundle), slides(2, 3).to_dict("records")
    batch = scorer.intake(pools=True).samples(samples)
    units = with_units(scorer, batch, scorer.score_batch(batch)).units
    explained = unit_attributions(study.tracked_model, [batch.matrix[rows] for rows in units.pooled_rows])
    sums = [each["base_value"] + sum(each["contributions"].values()) for each in explained]
    assert sums == pytest.approx([each.probabilities["tumour"] for each in units.results()], abs=1e-6)


def test_the_report_and_the_card_say_what_is_counted(study):
    report, card = study.report.read_text(encoding="utf-8"), Scorer.load(study.bundle).bundle.card
    for phrase in ("Of 100 slides", "One answer per slide", "estimates are per slide", "Per slide"):
        assert phrase in report
    assert "Per slide" in card
    assert "A slide is called" in card


def test_shuffled_labels_keep_one_for_each_slide(study):
    cohort = load_cohort(study.cohort)
    labels = shuffled_labels(cohort, np.random.default_rng(0))
    assert (labels != cohort.labels).any()
    assert (pd.Series(labels).groupby(cohort.units).nunique() == 1).all()


@pytest.mark.parametrize(
    ("unit", "change", "message"),
    [
        ("patient", {}, "differ in their label"),
        ("slide", {"slide": lambda frame: frame["diagnosis"].str[0]}, "must be of one patient"),
        ("slid", {}, "Did you mean 'slide'"),
        ("slide", {"slide": lambda frame: [f"S{row}" for row in frame.index]}, "no slide has more than one"),
    ],
)
def test_a_unit_that_cannot_have_one_answer_is_refused(study, tmp_path, unit, change, message):
    root = shutil.copytree(study.root, tmp_path / "study", ignore=shutil.ignore_patterns("results", ".git"))
    slides(20, 0).assign(**change).to_csv(root / study.settings.data.path, index=False)
    (root / "params.yaml").write_text(
        (root / "params.yaml").read_text().replace("unit: slide", f"unit: {unit}")
    )
    with pytest.raises(InputError, match=message):
        Study(root).check()


@pytest.mark.parametrize(
    ("spectra", "rows", "kind", "expected"),
    [
        (3, [("A", "ill"), ("B", "well")], "spectra", True),
        (1, [("A", "ill"), ("B", "well")], "spectra", False),
        (1, [("A", "ill"), ("A", "ill"), ("B", "well"), ("B", "well")], "spectra", True),
        (3, [("A", "ill"), ("A", "well"), ("B", "well")], "spectra", False),
        (1, [("A", "ill"), ("A", "ill"), ("B", "well"), ("B", "well")], "table", False),
    ],
)
def test_init_pools_patients_with_one_label_and_several_samples(tmp_path, spectra, rows, kind, expected):
    lines = ["file,patient,diagnosis"]
    for number, (patient, label) in enumerate(rows):
        intensities = np.random.default_rng(number).normal(50, 1, (spectra, len(AXIS)))
        np.savetxt(tmp_path / f"{number}.txt", np.vstack([AXIS, intensities]).T)
        lines.append(f"{number}.txt,{patient},{label}")
    (tmp_path / "list.csv").write_text("\n".join(lines))
    data = {"path": str(tmp_path / "list.csv"), "kind": kind, "label": "diagnosis", "patient": "patient"}
    assert answers_for_patients(validate({"data": data | {"positive": "ill"}})) is expected
