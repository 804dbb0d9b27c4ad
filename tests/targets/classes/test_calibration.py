import numpy as np
import onnxruntime
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax

from aliquot.estimators.graph import INPUT, Graph
from aliquot.targets.classes.calibration import EPSILON, Calibration, slope_and_intercept, slope_score


def pair(positive):
    return np.column_stack([1 - positive, positive])


def overconfident(size=400):
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-0.7, 1.5, size)
    return expit(2 * log_odds + 1), (rng.random(size) < expit(log_odds)).astype(int)


def test_two_classes_get_the_logistic_regression_on_platts_targets():
    positive, labels = overconfident()
    score = np.log((positive + EPSILON) / (1 - positive + EPSILON))
    targets = np.where(labels, 21 / 22, 1 / 32)
    expected = sm.GLM(targets, sm.add_constant(score), sm.families.Binomial()).fit().predict()
    calibration = Calibration.fit(pair(positive), labels, np.array([30.0, 20.0]))
    np.testing.assert_allclose(calibration.apply(pair(positive))[:, 1], expected, atol=1e-6)


def test_slope_and_intercept_agree_with_statsmodels():
    positive, labels = overconfident()
    family = sm.families.Binomial()
    slope = sm.GLM(labels, sm.add_constant(logit(positive)), family).fit().params[1]
    intercept = sm.GLM(labels, np.ones(len(labels)), family, offset=logit(positive)).fit().params[0]
    assert slope_and_intercept(positive, labels.astype(float)) == pytest.approx((slope, intercept), abs=1e-5)


def test_the_slopes_score_and_information_agree_with_statsmodels():
    positive, labels = overconfident()
    intercept = slope_and_intercept(positive, labels.astype(float))[1]
    model, start = sm.Logit(labels, sm.add_constant(logit(positive))), np.array([intercept, 1])
    covariance = np.linalg.inv(-model.hessian(start))
    score, information = slope_score(positive, labels.astype(float), intercept)
    assert score / information == pytest.approx((covariance @ model.score(start))[1], rel=1e-3)
    assert information * len(labels) == pytest.approx(1 / covariance[1, 1])


def test_it_undoes_balancing_and_overconfidence_in_several_classes():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 0.7, (20_000, 4))
    true = softmax(logits + np.log([0.6, 0.2, 0.1, 0.1]), axis=1)
    labels = (rng.random((len(true), 1)) > true.cumsum(axis=1)).sum(axis=1)
    raw = softmax(1.5 * logits, axis=1)
    calibrated = Calibration.fit(raw, labels, np.bincount(labels)).apply(raw)
    assert np.abs(calibrated - true).mean() < 0.01 < 0.1 < np.abs(raw - true).mean()


def test_eight_small_classes_are_called_as_confidently_as_they_are_called_rightly():
    rng = np.random.default_rng(0)

    def scored(labels):  # these are the true probabilities
        return softmax(3.5 * (rng.normal(size=(len(labels), 8)) + 3.5 * np.eye(8)[labels]), axis=1)

    labels, new_labels = np.arange(192) % 8, np.arange(8000) % 8  # eight patients a class, three samples each
    new, gaps = scored(new_labels), []
    for _ in range(30):
        calibrated = Calibration.fit(scored(labels), labels, np.full(8, 8)).apply(new)
        gaps.append(calibrated.max(axis=1).mean() - np.mean(calibrated.argmax(axis=1) == new_labels))
    assert abs(np.mean(gaps)) < 0.01  # Platt's own targets fall short by 0.02


@given(st.lists(st.floats(0, 1), min_size=4, max_size=30), st.floats(-20, 20))
def test_it_is_finite_and_never_reverses_the_ranking(scores, start):
    raw, labels = pair(np.array(scores)), np.arange(len(scores)) % 2
    calibration = Calibration.fit(raw, labels, np.bincount(labels))
    assert 0 < calibration.slope < np.inf
    assert np.isfinite(calibration.intercepts).all()
    restarted = Calibration.fit(raw, labels, np.bincount(labels), Calibration(start, (0, start)))
    np.testing.assert_allclose(restarted.apply(raw), calibration.apply(raw), atol=1e-3)


@pytest.mark.parametrize("positive", [np.full(8, 0.9), np.array([1.0, 1, 0, 0, 0, 0, 0, 0])[::-1]])
def test_useless_scores_give_about_the_prevalence(positive):
    calibration = Calibration.fit(pair(positive), np.array([1, 1, 0, 0, 0, 0, 0, 0]), np.array([600, 200]))
    np.testing.assert_allclose(calibration.apply(pair(positive))[:, 1], 0.25, atol=0.01)


def test_the_graph_computes_the_same():
    raw, calibration, graph = np.array([[0, 0, 1], [0.2, 0.3, 0.5]]), Calibration(2.5, (0, -1, 0.4)), Graph()
    session = onnxruntime.InferenceSession(
        graph.model(calibration.to_onnx(graph, INPUT), 3, 3).SerializeToString()
    )
    np.testing.assert_allclose(session.run(None, {INPUT: raw})[0], calibration.apply(raw), atol=1e-14)
