"""Each target that is no diagnosis, from `init` to the report, with the stages run in this process."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from aliquot import Study
from aliquot.analyses import leak_audit, registry, robustness
from aliquot.analyses.probe import Probe
from aliquot.explain.explanation import OUT_OF_FOLD, Explanation
from aliquot.report.facts import Facts
from aliquot.runtime import packing
from aliquot.scaffold import create
from aliquot.scoring.shap_process import attributions
from aliquot.stages import STAGES, run_stage
from aliquot.study.folder import StudyFolder
from aliquot_scorer.scorer import Scorer
from tests.outcomes import SETTINGS, outcome_table
from tests.studies import metrics

MODELS = {"ordered": "cumulative-logit", "number": "ridge", "time": "ridge-cox"}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    found = {}
    for target, model in MODELS.items():
        folder = tmp_path_factory.mktemp(target)
        outcome_table(target, 30, seed=1, prefix="E").to_csv(external := folder / "other.csv", index=False)
        settings = {
            "candidates": {"families": [{"steps": ["impute", "scale", "one-hot"], "models": [model]}]},
            "validation": {"repeats": 1, "folds": 3},
            "stress": {"leak_audit": True, "learning_curve": True, "permutations": 1},
            "compute.jobs": 1,
        }
        roles = {"site": "site", "subgroups": "sex", "external": {"other": external}, **SETTINGS[target]}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(create, "_version", lambda draft: None)  # git and DVC take most of its time
            Study.create(folder / "study", outcome_table(target), settings=settings, **roles)
        for stage in STAGES[:-1]:
            run_stage(StudyFolder(folder / "study"), stage)
        found[target] = Facts(StudyFolder(folder / "study"))
    return found


@pytest.mark.parametrize(("target", "key"), [("ordered", "c_index"), ("number", "r2"), ("time", "c_index")])
def test_the_figures_and_the_words_are_the_targets_own(studies, target, key):
    study = studies[target].study
    figures = metrics(study.root)
    assert {key, f"{key}_low", f"site_{key}_high", f"external_other_{key}", "permutation_p"} <= set(figures)
    assert not {"auc", "sensitivity", "site_auc"} & set(figures)
    for text in (study.shareable_report.read_text(encoding="utf-8"), studies[target].bundle.card):
        assert studies[target].account.interval(studies[target].assessment.corrected) in text
        assert "logistic" not in text
        assert "P001" not in text
    assert "Sample size" in (study.figures / "left-out.csv").read_text(encoding="utf-8")


def test_a_numbers_external_figure_is_scikit_learns(studies):
    external = studies["number"].externals["other"]
    expected = r2_score(outcome_table("number", 30, seed=1).dose, external.probabilities[:, 0])
    assert metrics(studies["number"].study.root)["external_other_r2"] == pytest.approx(expected)


def test_the_tracked_model_calls_the_grade_that_the_scorer_does(studies):
    facts, samples = studies["ordered"], outcome_table("ordered")[["sex", "a", "b"]].to_dict("records")
    called = [each.prediction for each in Scorer(facts.bundle).predict(samples)]
    assert facts.model.predict(samples).tolist() == called and len(set(called)) == 3


def test_what_has_no_sound_method_is_left_out_by_name(studies):
    titles = {target: [each.title for each in registry.omissions(facts)] for target, facts in studies.items()}
    assert titles == {"ordered": [], "number": ["If samples are measured differently"], "time": []}
    oversampling = registry.result_of(leak_audit, studies["time"].study).leaks[-1]
    assert oversampling.leaky is None and "Left out" in oversampling.description


def test_a_risk_that_crosses_a_cut_by_a_hair_is_no_changed_call(studies, monkeypatch):
    study = studies["time"].study
    counted = registry.result_of(robustness, study)
    monkeypatch.setattr(type(studies["time"].cohort.target), "least_move", 0.0)

    every = robustness.run(Probe(study))

    assert sum(each.changed for each in counted.effects) < sum(each.changed for each in every.effects)


@pytest.mark.parametrize("target", MODELS)
def test_shap_values_add_up_to_the_quantity_in_the_report_and_in_use(studies, target):
    facts, quantity = studies[target], studies[target].cohort.target.explained
    found = packing.load(facts.study.explanations / OUT_OF_FOLD, Explanation)
    assert found.methods == ("exact linear SHAP",) and found.scale == quantity.title
    assert found.output[:, 0] == pytest.approx(facts.out_of_fold[0, found.rows] @ quantity.weights)
    assert set(found.strongest(2).columns.names) == {"a", "b"}

    rows = facts.cohort.views["table"].matrix[:3, facts.model.positions]
    answers = attributions(facts.study.tracked_model, rows)
    totals = [each["base_value"] + sum(each["contributions"].values()) for each in answers]
    assert totals == pytest.approx(facts.model.predict_prepared(rows) @ np.array(quantity.weights))
