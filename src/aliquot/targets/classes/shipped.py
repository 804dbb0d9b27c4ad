"""Moves the draws' rates from each draw's own threshold and cut-offs to those that ship.

A draw's sensitivity is high or low mostly because its own threshold is. The shipped threshold is known, so
that is no part of the uncertainty. What a draw does tell is how far the patients that it left out differ
from the whole cohort under one rule, and that difference is added to the shipped rule's own rate.
"""

from collections.abc import Sequence

import numpy as np

from aliquot.evidence.intervals import defined_mean, ratio
from aliquot.targets.classes.evaluator import Evaluation, Part
from aliquot.targets.classes.statistics import Statistics
from aliquot_scorer.arrays import FloatArray


def at_shipped_rule(
    left_out: Sequence[Evaluation], everyone: Sequence[Evaluation], shipped: Evaluation, is_balanced: bool
) -> list[Evaluation]:
    """Each draw's rule is evaluated on those `left_out` and on `everyone`; the `shipped` rule on everyone.

    A threshold that `is_balanced` was picked for its merit on this cohort, where it beats the draws' by luck.
    That lead is taken out, so the move only trades sensitivity for specificity. A single draw's rate may
    pass 0 or 1: cutting it off here would bias the mean.
    """
    moved = [{part: dict(statistics) for part, statistics in each.items()} for each in left_out]
    for own, whole in zip(moved, everyone, strict=True):
        own["overall"]["coverage"] = (
            own["overall"]["coverage"] - whole["overall"]["coverage"] + shipped["overall"]["coverage"]
        )
    if len(shipped["overall"]["confusion"]) > 2:
        for part in shipped:
            _steady([each[part] for each in moved], np.array([each[part]["confusion"] for each in everyone]))
        return moved

    def shifts(part: Part) -> FloatArray:
        drawn = np.array([each[part]["confusion"] for each in everyone])
        return _right(shipped[part]["confusion"]) - _right(drawn)

    luck = defined_mean(shifts("overall").ravel()) if is_balanced else 0
    for part in shipped:
        for own, shift in zip(moved, np.nan_to_num(shifts(part) - luck), strict=True):
            confusion = own[part]["confusion"]
            own[part]["confusion"] = confusion + (shift * confusion.sum(axis=1))[:, None] * [[1, -1], [-1, 1]]
            if not is_balanced:
                own[part]["unmoved_confusion"] = confusion
    return moved


def _steady(left_out: Sequence[Statistics], everyone: FloatArray) -> None:
    """With more classes, a draw's intercepts favour some of them, as its threshold would.

    A class's own intervals take the matrix without that. Over all classes it cancels, and the estimates stay.
    """
    rates = ratio(everyone, everyone.sum(axis=-1, keepdims=True))
    for own, shift in zip(left_out, np.nan_to_num(defined_mean(rates) - rates), strict=True):
        own["steady_confusion"] = own["confusion"] + shift * own["confusion"].sum(axis=1, keepdims=True)


def _right(confusion: FloatArray) -> FloatArray:
    """The share of each class that is called rightly."""
    return ratio(np.diagonal(confusion, axis1=-2, axis2=-1), confusion.sum(axis=-1))
