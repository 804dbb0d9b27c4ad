import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mapie.classification import SplitConformalClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from aliquot.evidence.patients import Patients
from aliquot.study.settings import Decision
from aliquot.targets.classes.rule import conformal_cutoff, cross_calibrated, find_threshold
from tests.simulated_scores import simulated_scores

MERITS = {
    "youden": lambda sensitivity, specificity: sensitivity + specificity,
    "g-mean": lambda sensitivity, specificity: sensitivity * specificity,
    "min-sensitivity": lambda sensitivity, specificity: specificity - 2 * (sensitivity < 0.9 - 1e-9),
}


@given(st.lists(st.integers(1, 20), min_size=2, max_size=40), st.sampled_from(list(MERITS)))
def test_the_threshold_is_the_best_point_of_the_roc_curve(levels, rule):
    probability, truth = np.array(levels) / 21, np.arange(len(levels)) % 2 == 1
    called = probability >= find_threshold(probability, truth, Decision(threshold=rule))
    false, found, _ = roc_curve(truth, probability, drop_intermediate=False)
    best = MERITS[rule](found, 1 - false).max()
    assert MERITS[rule](called[truth].mean(), 1 - called[~truth].mean()) == pytest.approx(best)


def test_a_threshold_lies_midway_unless_it_is_fixed():
    probability, truth = np.array([0.1, 0.2, 0.8, 0.9]), np.array([False, False, True, True])
    assert find_threshold(probability, truth, Decision()) == 0.5
    assert find_threshold(probability, truth, Decision(threshold=0.15)) == 0.15


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("size", [20, 45])
def test_the_cutoff_agrees_with_mapie(size):
    model = LogisticRegression().fit([[-1], [0], [1]], [0, 1, 1])
    cases, new = np.random.default_rng(0).normal(size=(size, 1)), np.linspace(-4, 4, 500)[:, None]
    oracle = SplitConformalClassifier(model, 0.9, "lac").conformalize(cases, np.ones(size, dtype=int))
    cutoff = conformal_cutoff(model.predict_proba(cases)[:, 1], np.ones(size), 0.9)
    np.testing.assert_array_equal(
        model.predict_proba(new)[:, 1] >= cutoff, oracle.predict_set(new)[1][:, 1, 0]
    )


def test_the_cutoff_counts_patients_not_replicates():
    probability = np.linspace(0.2, 0.8, 9)
    assert conformal_cutoff(probability, np.ones(9), 0.9) == pytest.approx(0.2, rel=1e-5)
    assert conformal_cutoff(np.repeat(probability, 5), np.full(45, 0.2), 0.9) == pytest.approx(0.2, rel=1e-5)
    assert conformal_cutoff(np.repeat(probability[1:], 5), np.full(40, 0.2), 0.9) == 0
    assert conformal_cutoff(np.full(50, 0.99), np.ones(50), 0.9) == 0.9


def test_a_fold_is_calibrated_without_its_own_labels():
    scores = simulated_scores([2.0], repeats=1)
    own = scores.folds[0] == 0
    before, after = (
        cross_calibrated(scores.raw[0], scores.folds, Patients(labels, scores.groups, 2))[0]
        for labels in (scores.labels, np.where(own, 1 - scores.labels, scores.labels))
    )
    np.testing.assert_array_equal(before[own], after[own])
    assert np.abs(before - after)[~own].mean() > 0.05
