"""The recipe on its simulated cohort: the paper's protocol against a plain computation, and its report."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from xgboost import XGBClassifier

from aliquot import Study
from aliquot.analyses import leave_one_out
from aliquot.analyses.leave_one_out.compute import leave_patients_out, seeded
from aliquot.analyses.probe import Probe
from aliquot.analyses.registry import result_of
from aliquot.cohort.build import read_cohort
from aliquot.cohort.folds import splits_of
from aliquot.features.ratios import Ratios
from aliquot.kinds.spectra.analyses import bands
from aliquot.kinds.spectra.steps.bands import BandMaxima
from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.report.blocks import Figure, TableBlock
from aliquot.report.facts import Facts
from aliquot.scaffold.demos import raman_bands
from aliquot.search.plan import plan
from aliquot.stages import run_stage
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Candidates
from tests.probes import knowing
from tests.selection.plain_boruta import plain_run
from tests.story import assert_one_story

QUICK_STEPS = ["bands", "ratios", {"boruta": {"seeds": 2, "max_iter": 12}}, {"smote": {"k_neighbors": 10}}]


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    """The paper's protocol with fewer seeds and configurations."""
    folder = tmp_path_factory.mktemp("raman") / "study"
    steps = [*QUICK_STEPS[:2], {"boruta": {"max_iter": 9}}, QUICK_STEPS[3]]
    settings = {
        "candidates.families": [{"steps": steps, "models": [{"forest": {"n_estimators": {"try": [3, 25]}}}]}],
        "stress.oversampling_seeds": 3,
        "validation.folds": 3,
        "validation.repeats": 1,
        "compute.jobs": 1,
    }
    Study.create(folder, recipe="raman-bands", paper=True, settings=settings)
    for stage in "stamp", "ingest", "search", "assess", "train", "export", "analyse":
        run_stage(StudyFolder(folder), stage)
    return Facts(StudyFolder(folder))


def named(section):
    return {block.name: block for block in section.blocks if isinstance(block, TableBlock | Figure)}


def plain_score(step, X, y, test):
    if step.name == "svm":
        return expit(SVC(**step.params, shrinking=False).fit(X, y).decision_function(test))
    model = {
        "forest": lambda: FastForestClassifier(random_state=0, **step.params),
        "xgboost": lambda: XGBClassifier(**step.params | {"n_jobs": 1}),
        "naive-bayes": GaussianNB,
    }[step.name]()
    return model.fit(X, y).predict_proba(test)[:, 1]


def test_the_demo_has_the_papers_classes_and_is_the_same_every_time(facts, tmp_path):
    subtypes, counts = np.unique(facts.cohort.subgroups["subtype"], return_counts=True)
    assert dict(zip(subtypes, counts, strict=True)) == {
        "healthy": 14,
        "adenoma": 11,
        "PTC": 25,
        "FC": 4,
        "FV-PTC": 5,
    }
    assert (len(set(facts.cohort.patients)), facts.cohort.labels.sum()) == (54, 34)
    raman_bands.write(tmp_path)
    assert (tmp_path / "thyroid.csv").read_bytes() == (facts.study.data / "thyroid.csv").read_bytes()


def test_all_71_configurations_score_as_when_each_is_fitted_plainly(tmp_path):
    Study.create(tmp_path / "study", recipe="raman-bands", paper=True, settings={"compute.jobs": 1})
    study = StudyFolder(tmp_path / "study")
    cohort, (family,) = read_cohort(study), study.settings.candidates.families
    assert family.steps[2]["boruta"]["seeds"] == study.settings.stress.oversampling_seeds == 100
    *candidates, _ = plan(cohort, Candidates(families=[family.model_copy(update={"steps": QUICK_STEPS})]))
    assert len(candidates) == 71
    train, test = split = max(splits_of(cohort.groups), key=lambda split: len(split.test))
    scores, _, failures = leave_patients_out(
        knowing(Probe(study), cohort=cohort), seeded(candidates, 2), [split]
    )
    assert not failures

    view, y = cohort.views["sum"], cohort.labels[train]
    maxima = BandMaxima().fit(view.matrix[train], columns=view.preparation.columns()).transform(view.matrix)
    X = Ratios().fit(maxima[train]).transform(maxima)
    X = X[:, np.all([plain_run(X[train], y, 0, number, max_iter=12) for number in range(2)], axis=0)]
    balanced = SMOTE(k_neighbors=10, random_state=2).fit_resample(X[train], y)
    plain = {}
    for candidate in candidates:
        setting = repr(candidate.model.params | {"n_jobs": 1})  # a hundred threads would only slow the test
        if setting not in plain:
            plain[setting] = plain_score(candidate.model, *balanced, X[test])
        np.testing.assert_allclose(scores[candidate.name][1, test, 1], plain[setting], atol=1e-4)
    assert (scores["naive-bayes"][0, test] != scores["naive-bayes"][1, test]).any()


def test_the_papers_statistics_follow_from_the_held_out_scores(facts):
    result, probe = result_of(leave_one_out, facts.study), Probe(facts.study)
    labels = facts.cohort.labels
    scores, _, _ = leave_patients_out(
        probe, seeded(probe.search.candidates, 3), splits_of(facts.cohort.groups)
    )
    medians = {
        name: np.median([roc_auc_score(labels, seed[:, 1]) for seed in own]) for name, own in scores.items()
    }
    assert {each.name: each.auc.median for each in result.configurations} == pytest.approx(medians)
    assert medians[result.winner] == max(median for name, median in medians.items() if name != "baseline")
    assert 0.8 < medians[result.winner] < 0.99
    ambiguous = result.externals["ambiguous"]
    assert np.sum(ambiguous.apart.confusion) == 3 * 13
    assert ambiguous.pooled.confusion == np.add(result.calls.confusion, ambiguous.apart.confusion).tolist()
    assert ambiguous.pooled.auc.median < result.calls.auc.median - 0.05
    # Each sample's values add up to its mean score, less that of its fold's background.
    mean_scores = scores[result.winner][..., 1].mean(axis=0)
    assert np.corrcoef(np.sum(result.shap.values, axis=0), mean_scores)[0, 1] > 0.95


def test_shap_recovers_the_planted_lines_in_the_papers_directions(facts):
    blocks = named(leave_one_out.render(facts, result_of(leave_one_out, facts.study)))
    assert {"seeds-roc", "seeds-thresholds", "seeds-confusion", "seeds-by-subtype", "seeds-shap"} <= set(
        blocks
    )
    seen = set()
    for _, molecules, _, _, towards in blocks["seeds-features"].rows[:12]:
        above, below = (("carotenoids" in part) - ("oxidised" in part) for part in molecules.split(" / "))
        if above != below:
            assert towards == ("cancer" if above > below else "benign")
            seen |= set(molecules.split(" / "))
    assert seen >= {"carotenoids", "oxidised cytochrome b", "oxidised cytochrome c"}


def test_the_bands_section_names_the_lines_and_shares_out_importance(facts):
    section = bands.render(facts, found := result_of(bands, facts.study))
    blocks = named(section)
    assert sum(bool(row[2]) for row in blocks["bands"].rows) == len(facts.settings.report.lines)
    on_axis = blocks["bands-on-axis"].data
    assert on_axis["importance"].sum() == pytest.approx(sum(row[2] for row in blocks["band-features"].rows))
    assert abs(float(on_axis["band"][on_axis["importance"].argmax()]) - np.array([1155, 1516])).min() <= 2
    assert found.metrics()["band_stability"] > 0.9


def test_the_report_the_card_the_metrics_and_mlflow_tell_one_story(facts):
    for stage in "report", "register":
        run_stage(facts.study, stage)
    assert_one_story(facts.study)
