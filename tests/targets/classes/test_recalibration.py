"""Closed testing and what follows it, on probabilities whose true fault is known."""

import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression

from aliquot.evidence.patients import Patients
from aliquot.study.settings import Decision
from aliquot.targets.classes.adjustment import OddsAdjustment
from aliquot.targets.classes.recalibration import ClassRecalibrator
from aliquot.targets.recalibration import Observed
from aliquot_scorer.errors import InputError
from aliquot_scorer.targets.classes import ClassRule

RULE = ClassRule(("healthy", "ill"), 0.5, (0.3, 0.3))
PROMISED = {
    f"{key}{end}": value + step
    for key, value in {"auc": 0.85, "sensitivity": 0.76, "specificity": 0.76, "brier": 0.15}.items()
    for end, step in (("", 0), ("_low", -0.05), ("_high", 0.05))
} | {"prevalence": 0.5}


def site(size, seed=0, offset=0.0, factor=1.0, prevalence=0.5):
    """The model's log odds are right at a prevalence of a half, but for an `offset` and a `factor`."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(size) < prevalence).astype(int)
    risks = expit(factor * 1.5 * rng.normal(1.5 * labels - 0.75) + offset)
    return np.column_stack([1 - risks, risks]), labels


def supported(scores, labels, groups=None):
    groups = np.arange(len(labels)) if groups is None else groups
    return OddsAdjustment.supported_by(scores, Patients.of(labels, groups, scores.shape[1]))


def proposed(scores, labels, rule=RULE, is_selected=False, **decision):
    observed = Observed(scores, labels, np.arange(len(labels)), np.zeros(len(labels), bool), is_selected)
    return ClassRecalibrator(rule.classes).from_outcomes(rule, PROMISED, observed, Decision(**decision), 0)


def test_a_sound_calibration_is_seldom_changed_even_with_replicates():
    sites = [site(100, seed) for seed in range(300)]
    tenfold = np.repeat(np.arange(100), 10)

    assert np.mean([not supported(*each).is_none for each in sites]) < 0.08
    assert np.mean([not supported(s[tenfold], y[tenfold], tenfold).is_none for s, y in sites[:100]]) < 0.1


def test_an_offset_gets_an_intercept_and_overconfidence_a_slope():
    shifted = supported(*site(2000, offset=2))
    assert shifted.slope == 1
    assert shifted.shifts[1] == pytest.approx(-2, abs=0.15)

    scores, labels = site(2000, factor=2.5, offset=1)
    sloped, oracle = supported(scores, labels), LogisticRegression(C=1e9).fit(logit(scores[:, 1:]), labels)
    assert (sloped.slope, sloped.shifts[1]) == pytest.approx((*oracle.coef_[0], *oracle.intercept_), abs=0.01)


def test_the_ranking_stays_where_the_model_is_the_wrong_way_round():
    scores, labels = site(200, factor=-1)
    assert (np.argsort(supported(scores, labels).apply(scores)[:, 1]) == np.argsort(scores[:, 1])).all()


def test_an_offset_moves_the_calls_and_gains_out_of_sample():
    proposal, (later, truth) = proposed(*site(150, offset=2)), site(5000, seed=1, offset=2)
    calls = proposal.adjustment.apply(later)[:, 1] >= proposal.rule.threshold

    assert (calls == truth).mean() > 0.73 > ((later[:, 1] >= 0.5) == truth).mean() + 0.05
    assert proposal.gains["brier"].high < 0 < proposal.gains["specificity"].low
    assert "calibration_slope" not in proposal.metrics  # it would be 1 by construction


def test_fewer_cases_change_the_probabilities_but_no_call():
    scores, labels = site(400, prevalence=0.12)
    proposal = proposed(scores, labels)
    new = proposal.adjustment.apply(scores)

    assert new[:, 1].mean() == pytest.approx(labels.mean(), abs=0.005)
    assert ((new[:, 1] >= proposal.rule.threshold) == (scores[:, 1] >= 0.5)).all()


def test_the_gain_is_not_that_of_fitting_the_same_patients():
    """On noise, a threshold chosen on all of them would seem to add several points."""
    rng, gains = np.random.default_rng(0), []
    for _ in range(8):
        risks, labels = rng.random(60), np.arange(60) % 2
        gains.append(proposed(np.column_stack([1 - risks, risks]), labels).metrics["balanced_accuracy"])
    assert np.mean(gains) < 0.55


def test_a_stated_threshold_stays_and_biased_follow_up_keeps_the_calls():
    scores, labels = site(150, offset=2)
    assert (
        proposed(scores, labels, ClassRule(RULE.classes, 0.2, (0.3, 0.3)), threshold=0.2).rule.threshold
        == 0.2
    )

    proposal = proposed(scores, labels, is_selected=True)
    assert proposal.rule.decide(proposal.adjustment.apply(scores)) == RULE.decide(scores)
    assert proposal.metrics["specificity"] == PROMISED["specificity"]


def test_a_prevalence_follows_bayes_and_keeps_every_answer():
    scores, _ = site(500)
    proposal = ClassRecalibrator(RULE.classes).from_prevalence(RULE, PROMISED, "", 0.1)
    new = proposal.adjustment.apply(scores)

    assert new[:, 1] / new[:, 0] == pytest.approx(scores[:, 1] / scores[:, 0] / 9)
    assert proposal.rule.decide(new) == RULE.decide(scores)
    assert proposal.metrics["ppv"] == pytest.approx(0.076 / (0.076 + 0.9 * 0.24))
    assert "brier" not in proposal.metrics


def test_three_classes_get_an_intercept_each():
    rng, rule = np.random.default_rng(0), ClassRule(("a", "b", "c"), None, (0.2, 0.2, 0.2))
    labels = np.arange(600) % 3
    logs = 1.5 * (rng.normal(size=(600, 3)) + 1.5 * np.eye(3)[labels])
    proposal = proposed(softmax(logs + np.array([0, 2, -1]), axis=1), labels, rule)

    assert proposal.adjustment.shifts == pytest.approx((0, -2, 1), abs=0.35)
    assert proposal.gains["balanced_accuracy"].low > 0


@pytest.mark.parametrize("labels", [np.arange(19) % 2, 1 * (np.arange(200) < 4)])
def test_too_few_cases_are_refused(labels):
    with pytest.raises(InputError, match="Too few cases"):
        proposed(site(len(labels))[0], labels)


@pytest.mark.parametrize(("unit", "odds"), [("sample", 1 / 3), ("patient", 1)])
def test_the_assumed_prevalence_is_that_of_what_the_model_answers_for(unit, odds):
    card = "| Class | Patients | Samples |\n| --- | --- | --- |\n| healthy | 30 | 90 |\n| ill | 30 | 30 |\n"
    promised = {key: value for key, value in PROMISED.items() if key != "prevalence"}
    proposal = ClassRecalibrator(RULE.classes).from_prevalence(RULE, promised, card, 0.2, unit)
    assert np.exp(proposal.adjustment.shifts[1]) == pytest.approx(0.25 / odds)
