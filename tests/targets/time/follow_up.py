"""Simulated follow-up whose true risks are known."""

import numpy as np

from aliquot.targets.time.target import Time
from aliquot_scorer.targets.follow_up import FollowUpForm

FORM = FollowUpForm("event", ("years",), ("1",), ("0",))
TARGET = Time(("2", "5"), FORM)


def followed(count, seed=0, hazard=1.0, slope=1.0, censoring=12.0, digits=None):
    """Labels, and the risks at both horizons that hold where `hazard` and `slope` are 1."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=count)
    times = 6 * (rng.exponential(size=count) / (hazard * np.exp(slope * x))) ** (1 / 1.5)
    ends = rng.uniform(0, censoring, count)
    labels = np.column_stack([np.minimum(times, ends), times <= ends])
    if digits is not None:
        labels = labels.round(digits)
    return labels, -np.expm1(-np.outer(np.exp(x), (np.array(TARGET.times) / 6) ** 1.5))
