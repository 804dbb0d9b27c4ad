import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from aliquot.targets.classes.assessment import Evidence
from aliquot.targets.classes.frozen import assess_frozen
from aliquot.targets.classes.performance import predictive_values
from tests.simulated_scores import simulated_scores

TWO = ("no", "yes")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr("aliquot.targets.classes.frozen.affordable_draws", lambda _: 60)


def values(figures):
    return {name: estimate.value for name, estimate in figures.items() if "calibration" not in name}


def test_two_classes_agree_with_scikit_learn_and_scipy():
    scores = simulated_scores([1.0])
    probabilities, labels = scores.raw[0, 0].round(2) + 1e-4, scores.labels
    positive, called = probabilities[:, 1], probabilities[:, 1] >= 0.4
    evidence = assess_frozen(probabilities, labels, np.arange(120), TWO, 0.4)
    expected = {
        "auc": metrics.roc_auc_score(labels, positive),
        "average_precision": metrics.average_precision_score(labels, positive),
        "sensitivity": metrics.recall_score(labels, called),
        "specificity": metrics.recall_score(labels, called, pos_label=0),
        "ppv": metrics.precision_score(labels, called),
        "npv": metrics.precision_score(labels, called, pos_label=0),
        "accuracy": metrics.accuracy_score(labels, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, called),
        "f1": metrics.f1_score(labels, called),
        "mcc": metrics.matthews_corrcoef(labels, called),
        "brier": metrics.brier_score_loss(labels, positive),
    }
    assert values(evidence.overall.metrics) == pytest.approx(expected)
    for name, total in (("sensitivity", labels.sum()), ("ppv", called.sum())):
        found = evidence.overall.metrics[name]
        wilson = binomtest(int(labels[called].sum()), int(total)).proportion_ci(method="wilson")
        assert (found.low, found.high) == pytest.approx(wilson)
    curves = evidence.curves["yes"]
    reference = calibration_curve(labels, positive, n_bins=5)
    np.testing.assert_allclose([curves.calibration.y, curves.calibration.x], reference, atol=1e-6)
    assert np.trapezoid(curves.roc.y, curves.roc.x) == pytest.approx(expected["auc"], abs=0.005)
    assert np.mean(curves.precision_recall.y) == pytest.approx(expected["average_precision"], abs=0.01)
    assert evidence.per_patient is None


def test_several_classes_agree_with_scikit_learn():
    scores = simulated_scores([1.5], classes=4)
    probabilities, labels = scores.raw[0, 0], scores.labels
    called = probabilities.argmax(axis=1)
    overall = assess_frozen(probabilities, labels, scores.groups, "abcd", None).overall
    expected = {
        "auc": metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
        "accuracy": metrics.accuracy_score(labels, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, called),
        "f1": metrics.f1_score(labels, called, average="macro"),
        "mcc": metrics.matthews_corrcoef(labels, called),
    }
    assert {name: overall.metrics[name].value for name in expected} == pytest.approx(expected)
    confusion = [[cell.value for cell in row] for row in overall.confusion]
    np.testing.assert_array_equal(confusion, metrics.confusion_matrix(labels, called))


@pytest.mark.parametrize(
    ("prevalence", "model", "everyone"),
    [  # dcurves 1.1.7: dca(data, "y", ["p"], thresholds=[0.1, 0.25, 0.5, 0.8], prevalence=prevalence)
        (None, [0.483333333, 0.45, 0.35, 0.2], [0.5, 0.4, 0.1, -1.25]),
        (0.1, [0.012121212, -0.054545455, -0.072727273, 0.036363636], [0.0, -0.2, -0.8, -3.5]),
    ],
)
def test_net_benefit_agrees_with_dcurves(prevalence, model, everyone):
    rows = np.arange(40)
    positive = (rows * 17 % 40 + 0.37) / 40
    labels, probabilities = (
        (rows * 7 % 10 / 10 < positive).astype(int),
        np.column_stack([1 - positive, positive]),
    )
    curves = assess_frozen(probabilities, labels, rows, TWO, 0.5, prevalence=prevalence).curves["yes"]
    at = [curves.net_benefit.x.index(risk) for risk in (0.1, 0.25, 0.5, 0.8)]
    np.testing.assert_allclose(
        np.take([curves.net_benefit.y, curves.treat_all], at, 1), [model, everyone], atol=1e-6
    )


def test_another_prevalence():
    assert predictive_values(0.9, 0.9, 0.01) == pytest.approx((0.0833, 0.9989), abs=1e-4)


@pytest.mark.parametrize(("calls", "is_stated"), [(3, False), (12, False), (25, True)])
def test_a_predictive_value_needs_more_than_a_handful_of_calls(calls, is_stated):
    rows = np.arange(800)
    positive = np.where(rows < calls, 0.9, 0.1)
    evidence = assess_frozen(np.column_stack([1 - positive, positive]), 1 * (rows < 400), rows, TWO, 0.5)
    assert ("ppv" in evidence.overall.metrics) == ("ppv" in evidence.overall.by_class["yes"]) == is_stated
    assert "npv" in evidence.overall.metrics


def test_replicates_add_no_certainty():
    scores = simulated_scores([1.0], patients=15)
    rows = np.repeat(np.arange(30), 20)
    once, often = (
        assess_frozen(scores.raw[0, 0, each], scores.labels[each], each, TWO, 0.5)
        for each in (np.arange(30), rows)
    )
    for name in ("auc", "sensitivity", "specificity"):
        alone, repeated = once.overall.metrics[name], often.overall.metrics[name]
        assert repeated.high - repeated.low > 0.9 * (alone.high - alone.low)
    assert values(often.per_patient.metrics) == pytest.approx(values(once.overall.metrics))


def test_a_subgroup_of_one_class_has_only_what_is_defined():
    scores = simulated_scores([1.0])
    columns = {"cytology": np.where((scores.labels == 1) & (scores.groups < 30), "VI", "III")}
    evidence = assess_frozen(scores.raw[0, 0], scores.labels, scores.groups, TWO, 0.5, None, columns)
    level = evidence.subgroups["cytology"]["VI"]
    assert not {"auc", "specificity"} & level.metrics.keys()
    called = scores.raw[0, 0, columns["cytology"] == "VI", 1] >= 0.5
    assert level.metrics["sensitivity"].value == pytest.approx(called.mean())
    assert evidence.per_patient.patients == 48  # a fifth have two labels


@settings(max_examples=20)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=7), st.integers(2, 3))
def test_any_tiny_cohort_gives_finite_ordered_intervals(samples, width):
    labels, groups, calls = np.array(samples).T
    threshold, prevalence = (0.5, 0.1) if width == 2 else (None, None)
    evidence = assess_frozen(
        np.eye(width)[calls % width], labels % width, groups, "abc"[:width], threshold, [0.2] * width,
        {"level": calls.astype(str)}, prevalence,
    )  # fmt: skip
    assert msgspec.json.decode(msgspec.json.encode(evidence), type=Evidence) == evidence  # NaN would not
    assert all(each.low <= each.value <= each.high for each in evidence.overall.metrics.values())


def test_the_brier_score_of_a_model_that_seldom_errs_is_held_though_a_cohort_shows_no_error():
    labels = np.arange(40) % 2
    risks = np.where(labels, 0.97, 0.03)  # rightly so: three in ten such cohorts have no error
    found = assess_frozen(np.column_stack([1 - risks, risks]), labels, np.arange(40), TWO, 0.5)
    assert (
        found.overall.metrics["brier"].value < 0.001 < 0.97 * 0.03 < found.overall.metrics["brier"].high < 0.1
    )


def test_a_separated_class_leaves_no_mean_calibration_slope():
    scores = simulated_scores([1.0], 60, classes=3, repeats=1)
    probabilities, labels = scores.raw[0, 0].copy(), scores.labels
    assert (
        "calibration_slope"
        in assess_frozen(probabilities, labels, scores.groups, "abc", None).overall.metrics
    )
    probabilities[:, 0] = np.where(labels == 0, 9, 0.01)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    found = assess_frozen(probabilities, labels, scores.groups, "abc", None)
    assert "calibration_slope" not in found.overall.metrics
