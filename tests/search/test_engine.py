import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from aliquot.cohort.folds import patient_folds, splits_of
from aliquot.search import fitting
from aliquot.search.candidates import Candidate, Step
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import SearchResult, search
from aliquot.stages.train import tracked_model
from aliquot.targets.classes.calibration import Calibration
from aliquot_scorer.errors import InputError
from aliquot_scorer.targets.classes import ClassRule
from tests.cohorts import cohort_of, gaussian_cohort, study_at

BY_PATH = "sklearn.linear_model.LogisticRegression"


def planned(cohort, root, *families, **sections):
    study = study_at(root, candidates={"families": list(families)}, **sections)
    return Engine(cohort, study), plan(cohort, study.settings.candidates)


def folds_of(cohort, repeats=1):
    return patient_folds(cohort.labels, cohort.groups, 3, repeats, 0)


@pytest.fixture
def fitted(monkeypatch):
    """The class of each estimator that is fitted."""
    names, call = [], fitting.Walk._call
    monkeypatch.setattr(
        fitting.Walk,
        "_call",
        lambda walk, step, *rest: names.append(type(step).__name__) or call(walk, step, *rest),
    )
    return names


def test_scores_equal_scikit_learns_cross_validation(tmp_path):
    cohort = gaussian_cohort(classes=3)
    engine, candidates = planned(cohort, tmp_path, {"steps": ["scale"], "models": [BY_PATH]})
    folds = folds_of(cohort, 2)

    search(engine, candidates, folds).save(tmp_path / "search")

    for repeat, scores in zip(folds, SearchResult.load(tmp_path / "search").raw[0], strict=True):
        expected = cross_val_predict(
            make_pipeline(StandardScaler(), LogisticRegression()),
            cohort.views["table"].matrix,
            cohort.labels,
            cv=PredefinedSplit(repeat),
            method="predict_proba",
        )
        np.testing.assert_allclose(scores, expected, atol=1e-9)


def test_changing_a_test_folds_rows_changes_nothing_fitted_in_that_fold(tmp_path):
    cohort = gaussian_cohort(45)
    cohort = replace(cohort, labels=(cohort.groups % 3 == 0).astype(int))
    cohort.views["table"].matrix[:, 0] += 3 * cohort.labels + 5
    family = {
        "steps": ["impute", "ratios", {"boruta": {"max_iter": 15}}, "scale", {"screen": {"k": 4}}, "smote"],
        "models": [{"forest": {"n_estimators": 10}}, "lda"],
    }
    train, test = splits_of(folds_of(cohort))[0]

    def fit_with(changed, folder):
        matrix, labels = cohort.views["table"].matrix.copy(), cohort.labels.copy()
        matrix[changed], labels[changed] = 100 * matrix[changed] + 7, 1 - labels[changed]
        engine, candidates = planned(cohort_of(matrix, labels, cohort.groups), tmp_path / folder, family)
        # One test row stays as it was, to show that its score did not learn from the others either.
        scores = [
            outcome.scores[0].tolist()
            for (outcome,) in engine.score(candidates, [fitting.Split(train, test)])
        ]
        return scores, [pickle.dumps(engine.fit(candidate, [train])) for candidate in candidates]

    original = fit_with([], "original")
    assert fit_with(test[1:], "test rows changed") == original
    assert fit_with(train[:2], "training rows changed")[1] != original[1]


def test_work_is_done_once(tmp_path, fitted):
    cohort = gaussian_cohort()
    forests = {"forest": {"n_estimators": 5, "criterion": {"try": ["entropy", "log_loss"]}}}
    family = {"steps": [{"boruta": {"max_iter": 10}}], "models": [forests, "naive-bayes"]}
    engine, candidates = planned(cohort, tmp_path, family)

    first = search(engine, candidates, folds_of(cohort))
    assert (fitted.count("BorutaSelector"), fitted.count("FastForestClassifier")) == (3, 3)

    fitted.clear()
    again = search(
        *planned(cohort, tmp_path, family | {"models": [forests, "naive-bayes", "lda"]}), folds_of(cohort)
    )
    assert fitted == ["ShrinkageLda"] * 3
    np.testing.assert_array_equal(again.raw[:3], first.raw[:3])


def test_the_preferred_candidates_fits_are_kept_for_explaining(tmp_path, fitted):
    cohort = gaussian_cohort()
    engine, (lda, bayes, _) = planned(cohort, tmp_path, {"models": ["lda", "naive-bayes"]})
    average = Candidate("average", "table", members=(lda, bayes), preferred=True)
    folds = folds_of(cohort)
    scores = search(engine, [average], folds, keep=2).raw[0, 0]
    fitted.clear()

    fits = engine.fit(average, [split.train for split in splits_of(folds)])

    assert fitted == ["ShrinkageLda", "NaiveBayes"]  # for the third fold only
    for fit, (_, test) in zip(fits, splits_of(folds), strict=True):
        np.testing.assert_array_equal(fit.scores(cohort.views["table"].matrix[test]), scores[test])


@pytest.mark.parametrize("change", ["seed", "value", "label", "code"])
def test_stored_work_is_never_stale(tmp_path, fitted, monkeypatch, change):
    cohort, family = gaussian_cohort(), {"models": ["naive-bayes"]}
    folds = folds_of(cohort)
    search(*planned(cohort, tmp_path, family), folds)
    fitted.clear()

    cohort.views["table"].matrix[0, 0] += change == "value"
    cohort.labels[0] ^= change == "label"
    if change == "code":
        monkeypatch.setattr("aliquot.search.candidates.digest_of", lambda file: "newer")
    search(*planned(cohort, tmp_path, family, validation={"seed": int(change == "seed")}), folds)

    assert fitted.count("NaiveBayes") == 3


def test_two_processes_give_the_same_bits_as_one(tmp_path):
    cohort = gaussian_cohort()
    family = {"steps": ["scale"], "models": [{"forest": {"n_estimators": 20}}, "lda"]}
    one, two = (
        search(*planned(cohort, tmp_path / str(jobs), family, compute={"jobs": jobs}), folds_of(cohort))
        for jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.raw, two.raw)


class Brittle(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise ValueError("the moon is full")


def test_a_failing_candidate_is_left_out_also_of_the_average(tmp_path, monkeypatch):
    monkeypatch.setattr(pytest, "Brittle", Brittle, raising=False)  # gives it an import path
    monkeypatch.setattr(Step, "source_file", lambda step: Path(__file__))
    cohort = gaussian_cohort()
    engine, (lda, bayes, brittle, _) = planned(
        cohort, tmp_path, {"models": ["lda", "naive-bayes", "pytest.Brittle"]}
    )
    average = Candidate("average", "table", members=(lda, bayes, brittle))

    result = search(engine, [average, lda, bayes, brittle], folds_of(cohort))

    assert result.failures == {"Brittle": "pytest.Brittle: the moon is full"}
    assert result.candidate("average").members == (lda, bayes)
    np.testing.assert_allclose(result.raw[0], result.raw[1:].mean(axis=0))
    with pytest.raises(InputError, match=r"Every candidate failed.*the moon is full"):
        search(engine, [brittle], folds_of(cohort))


def test_a_member_that_fails_in_one_average_stays_in_another(tmp_path):
    cohort = gaussian_cohort()
    lda = Candidate("lda", "table", (), Step("lda"))
    sound, failing = (
        Candidate("bayes", "table", (Step("screen", {"k": k}),), Step("naive-bayes")) for k in (2, 0)
    )
    averages = [
        Candidate(name, "table", members=(lda, each)) for name, each in (("a", sound), ("b", failing))
    ]

    result = search(Engine(cohort, study_at(tmp_path)), averages, folds_of(cohort))

    assert [each.members for each in result.candidates] == [(lda, sound), (lda,)]


@pytest.mark.parametrize(
    ("first", "inputs"),
    [("scale", 2), ("pca", 8), ("sklearn.decomposition.PCA", 8), ("sklearn.preprocessing.Normalizer", 8)],
)
def test_the_tracked_model_asks_for_every_input_that_its_steps_mix(tmp_path, first, inputs):
    cohort = gaussian_cohort()
    engine, (candidate, _) = planned(
        cohort, tmp_path, {"steps": [first, {"screen": {"k": 2}}], "models": ["lda"]}
    )
    matrix, calibration = cohort.views["table"].matrix, Calibration(1.0, (0.0, 0.0))
    (ensemble,) = engine.fit(candidate, [cohort.rows])

    model = tracked_model(cohort, "table", ensemble, calibration, ClassRule(cohort.classes, 0.5, (0, 0)), 0)

    searched = calibration.apply(ensemble.scores(matrix))
    np.testing.assert_allclose(model.predict_prepared(matrix[:, model.positions]), searched)
    assert len(model.positions) == inputs


def test_columns_that_a_users_step_makes_are_not_named_after_its_inputs(tmp_path):
    cohort = gaussian_cohort()
    steps = [{"sklearn.decomposition.PCA": {"n_components": 3}}, "scale", {"screen": {"k": 3}}]
    engine, (candidate, _) = planned(cohort, tmp_path, {"steps": steps, "models": ["lda"]})
    (ensemble,) = engine.fit(candidate, [cohort.rows])
    assert ensemble.pipelines[0].columns.names == ("pca0", "pca1", "pca2")


class Committee(VotingClassifier):
    MEMBERS = ("plain", LogisticRegression()), ("svm", SVC())

    def __init__(self, estimators=MEMBERS):
        super().__init__(estimators)


@pytest.mark.parametrize(
    ("path", "keeps_rows"),
    [
        ("sklearn.impute.KNNImputer", True),
        ("sklearn.decomposition.KernelPCA", True),
        ("sklearn.kernel_approximation.Nystroem", True),
        ("sklearn.manifold.Isomap", True),
        ("pytest.Committee", True),
        ("sklearn.cluster.DBSCAN", True),
        ("sklearn.kernel_ridge.KernelRidge", True),
        ("sklearn.decomposition.PCA", False),
        ("sklearn.ensemble.ExtraTreesClassifier", False),
        ("sklearn.impute.SimpleImputer", False),
        ("sklearn.kernel_approximation.RBFSampler", False),
        ("sklearn.svm.LinearSVC", False),
    ],
)
def test_a_users_estimator_that_keeps_rows_is_known(monkeypatch, path, keeps_rows):
    monkeypatch.setattr(pytest, "Committee", Committee, raising=False)
    assert Candidate("own", "table", (Step(path),), Step("lda")).embeds_rows() is keeps_rows


def test_a_fault_in_score_grid_is_not_hidden(tmp_path, monkeypatch):
    monkeypatch.setattr("aliquot.models.svm.Svm.score_grid", lambda *_: int("fault"))
    cohort = gaussian_cohort()
    engine, candidates = planned(cohort, tmp_path, {"models": [{"svm": {"C": {"try": [1, 2]}}}]})
    with pytest.raises(ValueError, match="fault"):
        engine.score(candidates, [fitting.Split(cohort.rows[::2], cohort.rows[1::2])])


def test_a_class_absent_from_training_gets_probability_zero(tmp_path):
    cohort = gaussian_cohort(classes=3)
    engine, candidates = planned(cohort, tmp_path, {"models": ["lda"]})
    split = fitting.Split(np.flatnonzero(cohort.labels != 1), np.flatnonzero(cohort.labels == 1))

    ((outcome,),) = engine.score(candidates[:1], [split])

    assert not outcome.scores[:, 1].any()
    np.testing.assert_allclose(outcome.scores.sum(axis=1), 1)


def test_notes_are_counted_and_row_keepers_may_not_win(tmp_path):
    cohort = gaussian_cohort()
    cohort = replace(cohort, labels=(cohort.groups < 3).astype(int))
    models = [{"svm": {"kernel": {"try": ["linear", "rbf"]}}}, "sklearn.neighbors.KNeighborsClassifier"]
    result = search(*planned(cohort, tmp_path, {"steps": ["smote"], "models": models}), folds_of(cohort))

    assert list(result.notes["svm (kernel=linear)"].values()) == [3]
    assert result.scores(cohort, False).eligible.tolist() == [True, False, False, False]
    assert result.scores(cohort, True).eligible.tolist() == [True, True, True, False]


def test_going_back_to_earlier_settings_refits_nothing(tmp_path, fitted):
    cohort = gaussian_cohort()
    for seed, model in (0, "lda"), (0, "naive-bayes"), (1, "lda"), (0, "lda"):
        fitted.clear()
        search(*planned(cohort, tmp_path, {"models": [model]}, validation={"seed": seed}), folds_of(cohort))
    assert fitted == []
