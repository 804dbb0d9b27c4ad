"""The choice of a model and its pooling, on simulated out-of-fold scores. scikit-learn is the oracle."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.evidence.unit_sizes import unit_findings
from aliquot.evidence.units import UnitChoice, UnitScores
from aliquot.study.settings import Decision
from aliquot.targets.classes.target import Classes

TARGET = Classes(("normal", "tumour"))


def simulated(effect, sick=None, patients=60, size=50, candidates=1, spread=0.3, seed=0):
    """The first `sick` samples of each case show the disease; by default, all."""
    rng, units = np.random.default_rng(seed), np.repeat(np.arange(patients), size)
    shows = (units % 2) * (np.arange(len(units)) % size < (sick or size))
    noise = (
        rng.normal(size=(candidates, 1, len(units)))
        + rng.normal(0, spread, (candidates, 1, patients))[..., units]
    )
    risk = expit(0.5 * (noise + effect * shows))
    names, raw = tuple(map(str, range(candidates))), np.stack([1 - risk, risk], axis=-1)
    scores = Scores(names, raw, (units // 2 % 5)[None], TARGET, units % 2, units, np.ones(candidates, bool))
    return UnitScores(scores, units, np.zeros((candidates, len(units)), bool))


def chosen(given):
    return UnitChoice.among(given, TARGET.poolings(), 0)


def findings(choice):
    own = TARGET.assess(choice, Decision(), 2, {})
    return unit_findings("patient", choice, own.calibration, own.rule)


def test_a_disease_in_every_sample_keeps_the_mean_and_unfamiliar_samples_are_left_out():
    given = simulated(0.5)
    unfamiliar = np.random.default_rng(1).random(given.unfamiliar.shape) < 0.2
    choice = chosen(replace(given, unfamiliar=unfamiliar))
    means = np.ma.array(given.samples.raw[0, 0, :, 1], mask=unfamiliar[0]).reshape(60, 50).mean(axis=1)
    assert choice.pooling.share == 1
    assert choice.pooled[0] == pytest.approx(roc_auc_score(np.arange(60) % 2, means))
    assert choice.corrected.value > choice.of_samples.corrected.value + 0.1


def test_a_disease_in_two_tiles_of_fifty_is_found_by_the_highest_scores():
    given = simulated(5, sick=2)
    choice = chosen(given)
    assert choice.pooling.share < 1
    assert (
        choice.corrected.value > 0.95 > 0.8 > ModelChoice.of(given.under(TARGET.poolings()[0]), 0).pooled[0]
    )
    assert findings(choice).rule.least_samples >= 30  # fewer tiles would miss the lesion


def test_the_luck_of_choosing_a_pooling_is_taken_out():
    choices = [chosen(simulated(0, patients=30, size=20, spread=0, seed=seed)) for seed in range(100)]
    luck = np.mean(
        [each.naive - ModelChoice.of(each.given.under(each.poolings[0]), 0, 20).naive for each in choices]
    )
    assert luck > 0.01
    assert np.mean([each.naive - each.corrected.value for each in choices]) > luck / 2
    assert np.mean([each.corrected.low <= 0.5 <= each.corrected.high for each in choices]) >= 0.9


def test_noisier_samples_need_more_of_them():
    clear, noisy = (findings(chosen(simulated(effect))) for effect in (8, 1))
    assert clear.rule.least_samples == 1 < 5 <= noisy.rule.least_samples < 50
    assert noisy.by_size[0].estimate.value < noisy.by_size[-1].estimate.value - 0.1
    assert (noisy.by_size[-1].samples, noisy.by_size[-1].agreement) == (50, 1)


def test_single_samples_follow_the_units_winner():
    choice = chosen(simulated(0.2, candidates=6))
    assert len(set(choice.winners)) > 1
    assert np.array_equal(choice.of_samples.winners, choice.winners)
    assert TARGET.assess(choice.of_samples, Decision(), 2, {}).winner == str(choice.winner)


def test_of_three_classes_the_tiles_least_like_normal_tissue_decide():
    rng, units = np.random.default_rng(0), np.repeat(np.arange(60), 50)
    labels, target = units % 3, Classes(("a tumour", "normal", "another tumour"))
    logits = rng.normal(size=(3000, 3)) * 0.5 + rng.normal(0, 0.2, (60, 3))[units]
    logits[np.arange(3000), np.where(np.arange(3000) % 50 < 1, labels, 1)] += 3
    raw = softmax(logits, axis=1)[None, None]
    scores = Scores(("only",), raw, (units // 3 % 5)[None], target, labels, units, np.ones(1, bool))
    choice = UnitChoice.among(UnitScores(scores, units, np.zeros((1, 3000), bool)), target.poolings(), 0)
    assert "least like 'normal'" in choice.pooling.phrase
    assert choice.corrected.value > 0.85
