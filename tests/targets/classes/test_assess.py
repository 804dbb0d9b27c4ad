import msgspec
import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import binomtest, norm

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.intervals import wilson
from aliquot.study.settings import Decision
from aliquot.targets.classes.assess import assess
from aliquot.targets.classes.assessment import Assessment
from aliquot_scorer.targets.classes import conformal_sets, predicted_classes
from tests.simulated_scores import simulated_scores

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def assessed(scores, draws=60, subgroups=None, **decision):
    classes = "abcdefgh"[: scores.raw.shape[-1]]
    return assess(ModelChoice.of(scores, 0, draws), classes, Decision(**decision), 10, subgroups)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_estimates_foretell_new_patients(classes):
    assessment = assessed(simulated_scores([1.6, 0.5], 400, classes), threshold="min-sensitivity")
    new = simulated_scores([1.6], 10_000, classes, seed=1, repeats=1)
    probabilities = assessment.calibration.apply(new.raw[0, 0])
    right = predicted_classes(probabilities, assessment.threshold) == new.labels
    metrics = assessment.evidence.overall.metrics
    assert metrics["accuracy"].value == pytest.approx(right.mean(), abs=0.03)
    assert metrics["calibration_slope"].value == pytest.approx(1, abs=0.1)
    if classes == 2:
        assert right[new.labels == 1].mean() == pytest.approx(0.9, abs=0.03)
    sets = conformal_sets(probabilities, assessment.cutoffs)
    for position, estimate in enumerate(assessment.evidence.sets.coverage.values()):
        covered = sets[new.labels == position, position].mean()
        assert covered > 0.86 and estimate.low < covered < estimate.high == 1


def test_sensitivity_is_that_of_the_threshold_that_ships():
    # A weak signal leaves the threshold to chance, and with it the sensitivity.
    errors, truths, widths, held = [], [], [], []
    for seed in range(12):
        assessment = assessed(simulated_scores([0.6], 150, seed=seed), draws=50)
        calibration, found = assessment.calibration, assessment.evidence.overall.metrics["sensitivity"]
        limit = (logit(assessment.threshold) - np.diff(calibration.intercepts)[0]) / calibration.slope
        truth = norm.sf(limit, 0.6, np.sqrt(2 * 1.04))
        cases = sum(assessment.evidence.overall.class_samples[1:])
        wilson = binomtest(round(found.value * cases), cases).proportion_ci(method="wilson")
        errors.append(found.value - truth)
        truths.append(truth)
        widths.append((found.high - found.low) / (wilson.high - wilson.low))
        held.append(found.low <= truth <= found.high)
    assert np.std(errors) < np.std(truths) / 2
    assert np.mean(widths) < 1.5 and sum(held) >= 11


def test_small_classes_that_most_draws_separate_have_a_sound_calibration_slope():
    overall = assessed(simulated_scores([3.5], 64, classes=8)).evidence.overall
    for figures in (overall.metrics, *overall.by_class.values()):
        slope = figures["calibration_slope"]
        assert slope.low < 1 < slope.high and 0.4 < slope.value < 2


def test_a_class_has_an_interval_little_wider_than_wilsons():
    widths = []
    for seed in range(4):
        overall = assessed(simulated_scores([0.8], 90, classes=3, seed=seed)).evidence.overall
        for figures, patients in zip(overall.by_class.values(), overall.class_patients, strict=True):
            found = figures["sensitivity"]
            widths.append((found.high - found.low) / np.ptp(wilson(found.value, patients)))
    assert 1 <= np.mean(widths) < 1.1


@pytest.mark.parametrize(("patients", "least", "most"), [(56, 0.2, 0.3), (1600, 0.01, 0.03)])
def test_only_small_classes_leave_room_for_what_the_final_model_gains(patients, least, most):
    accuracy = assessed(simulated_scores([1.5], patients, classes=8), 30).evidence.overall.metrics["accuracy"]
    assert least < accuracy.high - accuracy.value < most


@pytest.mark.parametrize(("patients", "least", "most"), [(50, 0.999, 1), (1000, 0.91, 0.96)])
def test_a_set_sensitivity_may_be_well_exceeded_only_in_a_small_cohort(patients, least, most):
    overall = assessed(simulated_scores([1.0], patients), threshold="min-sensitivity").evidence.overall
    assert least < overall.metrics["sensitivity"].high <= most


def test_a_threshold_picked_on_noise_is_worth_nothing():
    every = [assessed(simulated_scores([0.0] * 10, 20, seed=seed), draws=25) for seed in range(15)]
    assert np.mean([each.headline()["balanced_accuracy"] for each in every]) == pytest.approx(0.5, abs=0.03)


def test_the_decision_curve_acts_on_the_probabilities_that_ship():
    assessment = assessed(simulated_scores([1.5], 600), prevalence=0.05)
    new = simulated_scores([1.5], 20_000, seed=1, repeats=1)
    treated = assessment.calibration.apply(new.raw[0, 0])[:, 1] >= 0.2
    benefit = 0.05 * treated[new.labels == 1].mean() - 0.95 * treated[new.labels == 0].mean() * 0.2 / 0.8
    curve = assessment.evidence.curves["b"].net_benefit
    assert benefit < -0.03
    assert curve.y[curve.x.index(0.2)] == pytest.approx(benefit, abs=0.02)


def test_the_roc_curve_per_patient_has_the_area_that_is_stated():
    evidence = assessed(simulated_scores([1.0], 200)).evidence
    roc = evidence.patient_roc["b"]
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(evidence.per_patient.metrics["auc"].value, abs=0.005)


def test_a_lead_is_the_difference_of_the_two_figures():
    assessment = assessed(simulated_scores([1.0, 0.9, 0.3], 40))
    for row in assessment.leaderboard:
        assert row.difference.value == pytest.approx(assessment.auc.value - row.estimate.value)


def test_a_copy_of_the_winner_is_neither_better_nor_worse():
    scores = simulated_scores([1.0, 1.0], 40)
    scores.raw[1] = scores.raw[0]
    assert all(row.difference.low <= 0 <= row.difference.high for row in assessed(scores).leaderboard)


def test_predictive_values_hold_at_the_stated_prevalence():
    scores = simulated_scores([2.0])
    headline = assessed(
        scores, prevalence=0.02, subgroups={"sex": (scores.groups % 4 // 2).astype(str)}
    ).headline()
    found, false = 0.02 * headline["sensitivity"], 0.98 * (1 - headline["specificity"])
    assert headline["ppv_low"] < headline["ppv"] == pytest.approx(found / (found + false))
    assert headline["patient_auc"] > headline["auc"]


@pytest.mark.parametrize(("patients", "classes", "signal"), [(4, 2, 1.0), (24, 8, 1.0), (12, 2, 40.0)])
def test_tiny_and_perfect_cohorts_are_saved_whole(patients, classes, signal):
    scores = simulated_scores([signal, 0.0], patients, classes)
    assessment = assessed(scores, 20, {"patient": scores.groups.clip(max=2).astype(str)})
    assert msgspec.json.decode(msgspec.json.encode(assessment), type=Assessment) == assessment
    assert "can never be ruled out" in assessment.notes[0]
    metrics = assessment.evidence.overall.metrics
    assert ("ppv" in metrics) == (patients == 12)  # the others make too few calls of some class
    stated = metrics.keys() & {"ppv"} | {"auc", "sensitivity", "f1"}
    assert all(metrics[name].high - metrics[name].low > 0.05 for name in stated)
    assert all(0 <= metrics[name].low <= metrics[name].high <= 1 for name in ("sensitivity", "specificity"))
    assert all(0 <= each.low <= each.high <= 1 for each in assessment.evidence.sets.coverage.values())
