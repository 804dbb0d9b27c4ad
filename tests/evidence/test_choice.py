import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from aliquot.evidence.choice import ModelChoice, choose
from tests.simulated_scores import simulated_scores


def test_the_preferred_candidate_loses_only_to_a_clear_lead():
    aucs = np.array([[0.8, 0.84, 0.8, 0.99], [0.8, 0.84, 0.82, 0.99], [0.8, 0.86, 0.82, 0.99]])
    eligible, margins = np.array([True, True, True, False]), np.array([0, 0.05, 0.01, 0])
    assert choose(aucs, eligible, 0, margins).tolist() == [0, 2, 1]
    assert choose(aucs, eligible, None, margins).tolist() == [1, 1, 1]
    assert choose(aucs, eligible, 3, margins).tolist() == [1, 1, 1]


def test_the_corrected_auc_is_the_plain_loop():
    scores = simulated_scores([1.0, 1.1, 0.9, 5.0], eligible=np.array([True, True, True, False]))
    choice = ModelChoice.of(scores, 0, draws=12)

    def auc(candidate, weights):
        repeats = scores.raw[candidate, :, :, 1]
        return np.mean([roc_auc_score(scores.labels, each, sample_weight=weights) for each in repeats])

    drawn = choice.counts[:, scores.groups].astype(int)
    expected = [auc(np.argmax([auc(each, weights) for each in range(3)]), weights == 0) for weights in drawn]
    assert len(set(choice.winners)) > 1
    assert choice.corrected.value == pytest.approx(np.mean(expected))


def test_the_best_of_many_noises_is_no_signal():
    choices = [
        ModelChoice.of(simulated_scores([0.0] * 40, 30, seed=seed), 0, draws=200) for seed in range(20)
    ]
    assert np.mean([choice.naive for choice in choices]) > 0.63
    assert np.mean([choice.corrected.value for choice in choices]) == pytest.approx(0.5, abs=0.03)
    assert sum(choice.corrected.low > 0.5 for choice in choices) <= 1


def test_the_leaderboard():
    eligible = np.array([True, True, False])
    choice = ModelChoice.of(simulated_scores([0.7, 3.0, 0.0], eligible=eligible, preferred=0, baseline=2), 0)
    winner, preferred, baseline = choice.leaderboard()
    assert (choice.winner, winner.name, preferred.preferred, baseline.baseline) == (1, "model 1", True, True)
    assert winner.wins > 0.95 and baseline.wins == 0
    assert baseline.difference.low > 0.2 and baseline.estimate.low < 0.5 < baseline.estimate.high


def test_a_perfect_model_keeps_an_interval():
    auc = ModelChoice.of(simulated_scores([12.0], patients=20), 0).corrected
    assert auc.low < 0.9 and auc.value == auc.high == 1
