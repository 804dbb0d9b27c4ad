"""The samples that did most for a unit's answer. A picture of them explains what no column's name can."""

import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.base import DecisionRule

MOST_DRIVERS = 4


def drivers(rule: DecisionRule, prediction: str, raw: FloatArray) -> IntArray:
    """Positions in `raw`, the scores that the unit's is the mean of, with the strongest first.

    They speak most for the class that was called. An answer that is no class is best shown by those nearest
    to it.
    """
    if prediction in (classes := getattr(rule, "classes", ())):
        support = raw[:, classes.index(prediction)]
    else:
        support = -np.abs(raw - raw.mean(axis=0)).sum(axis=1)
    return np.argsort(-support, kind="stable")[:MOST_DRIVERS]
