import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.targets.classes.auc import pooled_auc, weighted_auc
from aliquot.targets.classes.target import Classes


@given(st.integers(0, 999), st.integers(2, 4), st.integers(2, 30))
def test_weighted_auc_agrees_with_scikit_learn_through_ties(seed, classes, levels):
    rng = np.random.default_rng(seed)
    labels, units = np.arange(24) % classes, np.arange(24) // 4
    scores = rng.integers(levels, size=(1, 24, classes)) / levels
    weights = rng.integers(4, size=(6, 1), dtype=np.uint8)
    weights[0] += 1
    expected = [
        roc_auc_score(labels == each, scores[0, :, each], sample_weight=weights[units, 0])
        for each in range(classes == 2, classes)
    ]
    assert weighted_auc(scores, labels, units, weights)[0] == pytest.approx(np.mean(expected))


def test_a_shift_between_folds_lowers_only_the_pooled_auc():
    labels, folds = np.array([0, 1, 0, 1, 1]), np.array([[0, 0, 1, 1, 2]])
    positive = np.array([0.1, 0.2, 0.6, 0.7, 0.9])
    scores = np.column_stack([1 - positive, positive])[None]
    assert pooled_auc(scores, labels) == pytest.approx(5 / 6)
    table = Scores(("one",), scores[None], folds, Classes(("a", "b")), labels, np.arange(5), np.ones(1, bool))
    assert ModelChoice.of(table, 0, draws=5).leaderboard()[0].within_fold == 1
