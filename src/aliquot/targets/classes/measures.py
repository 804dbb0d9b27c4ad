"""The Brier score and the net benefit under many weightings at once. Each class stands against the rest."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from aliquot.evidence.intervals import ratio
from aliquot.evidence.patients import Counts
from aliquot.targets.base import Measure
from aliquot.targets.classes import curves
from aliquot.targets.classes.output import scored_classes
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.study.settings import Decision


def measures(labels: IntArray, width: int, decision: "Decision") -> list[Measure]:
    shares = (np.bincount(labels, minlength=width) / len(labels))[scored_classes(width)]
    benefit = partial(net_benefit, risks=shares)
    where = "each class's share of the cohort, averaged over the classes"
    if width == 2:
        benefit, where = _benefit_of_two(shares[0], decision)
    return [
        Measure("brier", "Brier score", brier, "The Brier score is the squared error, so less is better."),
        Measure(
            "net_benefit",
            "net benefit",
            benefit,
            f"The net benefit is that of acting from a risk of {where}: a gain of 0.01 is worth one more "
            "case found in 100, with no more false alarms.",
        ),
    ]


def _benefit_of_two(share: float, decision: "Decision") -> tuple[partial[FloatArray], str]:
    """At a risk that is fixed beforehand, so that neither side chooses it; and that risk in words."""
    threshold, prevalence = decision.threshold, decision.prevalence
    # The model's probability at the cohort's share stands for a risk at any other population's share.
    cut, risk = share, prevalence or share
    source = "the share of positives" if prevalence else "the share of positives in the cohort"
    if not isinstance(threshold, str) and 0 < threshold < 1:
        cut, risk, source = threshold, threshold, "the study's threshold"
    where = f"{100 * risk:.3g}%, {source}"
    if prevalence is None:
        return partial(net_benefit, risks=np.array([risk])), where
    benefit = partial(net_benefit_at_prevalence, cut=cut, risk=risk, prevalence=prevalence)
    return benefit, f"{where}, in a population with the assumed prevalence of {100 * prevalence:.3g}%"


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


def net_benefit_at_prevalence(
    probabilities: FloatArray,
    labels: IntArray,
    units: IntArray,
    weights: Counts,
    *,
    cut: float,
    risk: float,
    prevalence: float,
) -> FloatArray:
    """Of two classes. Acting starts at the probability `cut`, and `risk` sets what a false alarm costs."""
    treated = (probabilities[..., 1] >= cut).mean(axis=0)
    shares = [_mean(treated[side], units[side], weights) for side in (labels == 1, labels == 0)]
    return curves.net_benefit(np.stack(shares), prevalence, risk)


def _mean(values: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
    totals = np.stack([np.bincount(units, each, len(weights)) for each in (values, None)]) @ weights
    return ratio(*totals)
