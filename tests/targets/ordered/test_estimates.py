import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import somersd
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from aliquot.study.settings import Decision
from aliquot.targets.ordered.target import Ordered
from aliquot_scorer.targets.ordered import GradeRule
from tests.targets.outcomes import choice_among, observed

RULE = GradeRule(("a", "b", "c", "d"), 0.1)
TARGET = Ordered.of(RULE)


def simulated(count=300, shift=0.0, seed=0, sharpness=1):
    """Probabilities, and grades that follow them unless they are shifted."""
    rng, cuts = np.random.default_rng(seed), sharpness * np.array([-1.5, 0.3, 2.0])
    latent = rng.normal(0, 2 * sharpness, count)
    probabilities = np.diff(expit(cuts - latent[:, None]), prepend=0, append=1)
    return probabilities, np.searchsorted(cuts, latent + shift + rng.logistic(size=count))


def test_the_figures_are_those_of_scipy_scikit_learn_and_statsmodels():
    scores, labels = simulated(shift=0.7)
    found = TARGET.measure(RULE, scores, labels) | TARGET.measure_whole(RULE, scores, labels, 5)
    medians, odds, is_high = (
        (scores.cumsum(axis=1) > 0.5).argmax(axis=1),
        logit(scores[:, 2:].sum(1)),
        labels > 1,
    )
    expected = {
        "c_index": (somersd(labels, scores @ np.arange(4)).statistic + 1) / 2,
        "kappa": cohen_kappa_score(labels, medians, weights="quadratic"),
        "accuracy": np.mean(medians == labels),
        "from_c_auc": roc_auc_score(is_high, odds),
        "from_c_calibration_slope": sm.Logit(is_high, sm.add_constant(odds)).fit(disp=0).params[1],
        "from_c_calibration_intercept": sm.Logit(is_high, np.ones(300), offset=odds).fit(disp=0).params[0],
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-4)


def test_calibration_mends_overconfidence_and_the_estimates_hold_for_new_patients():
    (scores, labels), (new, new_labels) = simulated(), simulated(5000, seed=1)
    sharp, new_sharp = (each**3 / (each**3).sum(axis=1, keepdims=True) for each in (scores, new))
    choice = choice_among(TARGET, [sharp[::-1], sharp], labels, np.arange(300), draws=40)
    found = TARGET.assess(choice, Decision(), 1, {})
    calibrated = found.calibration.apply(new_sharp)
    assert calibrated.min() >= 0
    assert calibrated.sum(axis=1) == pytest.approx(1)
    assert abs(calibrated - new).mean() < abs(new_sharp - new).mean() / 2
    truths = TARGET.measure(found.rule, calibrated, new_labels)
    metrics = found.evidence.overall.metrics
    assert all(metrics[key].low < truth < metrics[key].high for key, truth in truths.items())


def test_cuts_that_most_draws_separate_have_a_sound_calibration_slope():
    slopes = []
    for seed in range(3):
        scores, labels = simulated(50, seed=seed, sharpness=4)
        choice = choice_among(TARGET, [scores], labels, np.arange(50), draws=40)
        metrics = TARGET.assess(choice, Decision(), 1, {}).evidence.overall.metrics
        slopes += [each for key, each in metrics.items() if key.endswith("calibration_slope")]
    assert 0.7 < np.mean([each.value for each in slopes]) < 1.5
    assert all(each.low < 1 < each.high for each in slopes)


def test_over_cohorts_the_range_holds_nine_in_ten_new_grades():
    (new, new_labels), held = simulated(5000, seed=99), []
    for seed in range(40):
        scores, labels = simulated(seed=seed)
        calibration, rule = TARGET.fit(scores[None], labels, np.arange(300), Decision())
        held.append(TARGET.measure(rule, calibration.apply(new), new_labels)["coverage"])
    assert np.mean(held) == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize(
    ("scores", "answer"),
    [
        ([0.95, 0.03, 0.01, 0.01], ("a", "ok", "a", "a")),
        ([0.4, 0.05, 0.25, 0.3], ("c", "uncertain", "a", "d")),
        ([0.02, 0.06, 0.7, 0.22], ("c", "uncertain", "c", "d")),
    ],
)
def test_the_call_is_the_median_within_a_range_of_neighbours(scores, answer):
    result = RULE.result("s", RULE.answers[RULE.decide(np.array([scores]))[0]], scores, True)
    assert (result.prediction, result.status, result.low, result.high) == answer


def test_recalibration_follows_a_shift_in_grades_and_leaves_a_sound_model():
    recalibrator, (scores, labels) = TARGET.recalibrator(), simulated(shift=1.5)
    found = recalibrator.from_outcomes(RULE, {}, observed(scores, labels), Decision(), 0)
    assert found.adjustment.apply(scores).mean(axis=0) == pytest.approx(np.bincount(labels) / 300, abs=0.01)
    assert found.gains["rps"].high < 0
    assert not recalibrator.refit(RULE, *simulated(), np.arange(300), Decision()).changes


def test_the_alarm_gathers_evidence_only_for_what_is_wrong():
    def departures(shift):
        scores, labels = simulated(20_000, shift)
        return RULE.departures(scores, [RULE.classes[label] for label in labels])

    assert all(np.exp(each).mean() == pytest.approx(1, abs=0.03) for each in departures(0).values())
    assert [name for name, each in departures(-1).items() if each.mean() > 0] == [
        "the grades are lower than predicted"
    ]
