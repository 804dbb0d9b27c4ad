"""The Brier score and the net benefit under many weightings at once. Each class stands against the rest."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from aliquot.evidence.intervals import ratio
from aliquot.evidence.patients import Counts
from aliquot.targets.base import Measure
from aliquot.targets.classes.output import scored_classes
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.study.settings import Decision


def measures(labels: IntArray, width: int, decision: "Decision") -> list[Measure]:
    """The net benefit is at a risk that is fixed beforehand, so that neither side chooses it."""
    risks = (np.bincount(labels, minlength=width) / len(labels))[scored_classes(width)]
    where = "each class's share of the cohort, averaged over the classes"
    if width == 2:
        where = f"{risks[0]:.0%}, the share of positives in the cohort"
        if not isinstance(decision.threshold, str) and 0 < decision.threshold < 1:
            risks, where = np.array([decision.threshold]), f"{decision.threshold:.0%}, the study's threshold"
    return [
        Measure("brier", "Brier score", brier, "The Brier score is the squared error, so less is better."),
        Measure(
            "net_benefit",
            "net benefit",
            partial(net_benefit, risks=risks),
            f"The net benefit is that of acting from a risk of {where}: a gain of 0.01 is worth one more "
            "case found in 100, with no more false alarms.",
        ),
    ]


def brier(probabilities: FloatArray, labels: IntArray, units: IntArray, weights: Counts) -> FloatArray:
    scored = scored_classes(probabilities.shape[-1])
    errors = (probabilities[..., scored] - (labels[:, None] == scored)) ** 2
    return _mean(errors.mean(axis=(0, 2)), units, weights)


def net_benefit(
    probabilities: FloatArray, labels: IntArray, units: IntArray, weights: Counts, risks: FloatArray
) -> FloatArray:
    """`risks` has one for each scored class."""
    scored = scored_classes(probabilities.shape[-1])
    worth = np.where(labels[:, None] == scored, 1.0, -risks / (1 - risks))
    treated = (probabilities[..., scored] >= risks).mean(axis=0)
    return _mean((treated * worth).mean(axis=1), units, weights)


def _mean(values: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
    totals = np.stack([np.bincount(units, each, len(weights)) for each in (values, None)]) @ weights
    return ratio(*totals)
