import numpy as np
import pytest
from scipy.special import expit

from aliquot.evidence.patients import Patients
from aliquot.study.settings import Decision
from aliquot.targets.classes.rule import Rule, below_ties
from aliquot_scorer.targets.classes import ClassRule


def saturated(rng, size, accuracy):
    """Scores as naive Bayes gives them for spectra: 0 or 1, but for the last digits."""
    labels = np.arange(size) % 2
    side = np.where(rng.random(size) < accuracy, labels, 1 - labels) * 2 - 1
    positive = expit(side * rng.uniform(15, 40, size))
    return np.array([1 - positive, positive]).T, labels


@pytest.mark.parametrize("accuracy", [0.7, 0.85, 0.95])
@pytest.mark.parametrize("threshold", ["youden", "min-sensitivity"])
@pytest.mark.parametrize("seed", range(3))
def test_samples_of_one_probability_get_one_answer(seed, threshold, accuracy):
    rng = np.random.default_rng(seed)
    raw, labels = saturated(rng, 200, accuracy)
    patients = Patients.of(labels, np.arange(200), 2)
    rule = Rule.fit(raw[None], patients, np.arange(200), Decision(threshold=threshold))
    fresh = rule.calibration.apply(saturated(rng, 1000, accuracy)[0])
    picks = np.array(ClassRule(("a", "b"), rule.threshold, rule.cutoffs).decide(fresh))
    is_high = fresh[:, 1] > 0.5
    assert len(set(picks[is_high])) == len(set(picks[~is_high])) == 1


def test_a_cut_off_among_distinct_probabilities_stays():
    assert below_ties(0.3, np.linspace(0, 1, 1001)) == 0.3
