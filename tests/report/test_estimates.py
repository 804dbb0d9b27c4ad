import pytest

from aliquot.evidence.intervals import Estimate
from aliquot.report.estimates import has_fallen, interval


@pytest.mark.parametrize(
    ("estimate", "metric", "text"),
    [
        (Estimate(0.851, 0.79, 0.904), "auc", "0.85 (0.79 to 0.90)"),
        (Estimate(0.997, 0.9, 1.0), "auc", "0.997 (0.900 to 1.000)"),
        (Estimate(0.996, 0.9, 1.0), "sensitivity", "99.6% (90% to 100%)"),
        (Estimate(-0.001, -0.2, 0.2), "mcc", "0.00 (−0.20 to 0.20)"),
        (Estimate(2.5, 0.8, 10), "calibration_slope", "2.50 (0.80 to ≥10)"),
        (Estimate(-10, -10, -10), "calibration_slope", "–"),
        (None, "auc", "–"),
    ],
)
def test_intervals(estimate, metric, text):
    assert interval(estimate, metric) == text


@pytest.mark.parametrize(
    ("new", "fell"),
    [
        (Estimate(0.78, 0.77, 0.79), False),  # clear, but too small to matter
        (Estimate(0.72, 0.6, 0.85), False),  # within both intervals
        (Estimate(0.72, 0.68, 0.76), True),
        (Estimate(0.62, 0.3, 0.9), True),  # too large to pass over
        (Estimate(0.95, 0.93, 0.97), False),
    ],
)
def test_what_counts_as_a_loss(new, fell):
    assert has_fallen(new, Estimate(0.8, 0.6, 0.9)) == fell
