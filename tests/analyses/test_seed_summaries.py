import numpy as np

from aliquot.analyses.leave_one_out.results import Configuration, Spread
from aliquot.analyses.leave_one_out.summaries import calls, g_mean_thresholds, median_roc, ranked

LABELS = np.array([0, 0, 1, 1])
POSITIVE = np.array([[0.1, 0.2, 0.6, 0.9], [0.1, 0.4, 0.8, 0.9], [0.1, 0.7, 0.3, 0.9]])
SCORES = np.stack([1 - POSITIVE, POSITIVE], axis=-1)


def test_the_median_decides_and_the_narrower_spread_breaks_a_tie():
    aucs = {"wide": [0.7, 0.9, 1.0], "steady": [0.8, 0.8, 0.8], "narrow": [0.85, 0.3 + 0.6, 0.95]}
    configurations = [Configuration(name, "", Spread.of(each), True) for name, each in aucs.items()]
    assert [each.name for each in ranked(configurations)] == ["narrow", "wide", "steady"]


def test_the_median_curve_is_taken_at_each_false_positive_rate():
    curve = median_roc("forest", SCORES[[0, 2, 2]], LABELS)
    assert curve.false_positive_rates == [0, 0.5, 1]
    assert [each.median for each in curve.sensitivities] == [0.5, 1, 1]


def test_confusion_uses_each_seeds_threshold_and_stability_their_median():
    np.testing.assert_allclose(g_mean_thresholds(SCORES[:2], LABELS), [0.4, 0.6])
    found = calls(np.array([*"abcd"]), SCORES, LABELS, [0.4, 0.6, 0.2])
    assert found.confusion == [[5, 1], [0, 6]]
    np.testing.assert_allclose(np.array(found.shares)[:, 1], [0, 2 / 3, 2 / 3, 1])
    assert found.auc.median == 1


def test_a_set_of_one_class_has_no_auc():
    assert calls(np.array([*"ab"]), SCORES[:, :2], LABELS[:2], [0.5] * 3).auc is None
