"""One side of a comparison, as each bootstrap draw chooses it and its left-out patients judge it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.gain import pooling_loss
from aliquot.evidence.scores import Labels
from aliquot.evidence.units import UnitChoice
from aliquot.targets.base import Measure, Target
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Contender:
    """Scores are repeats x rows x columns, for each candidate that some draw chose."""

    picks: IntArray  # each draw's
    raw: list[FloatArray]
    calibrated: list[FloatArray]

    @classmethod
    def chosen_by(cls, choice: ModelChoice, target: Target, has: BoolArray) -> Self:
        """`has` marks the rows that it will be judged on."""
        poolings = choice.pooling_winners if isinstance(choice, UnitChoice) else 0
        chosen = choice.winners + len(choice.scores.names) * poolings
        _, firsts, picks = np.unique(chosen, return_index=True, return_inverse=True)
        raw = [choice.raw_in(draw) for draw in firsts]
        return cls(picks, raw, [_cross_calibrated(target, each, choice, has) for each in raw])

    def judged(
        self, choice: ModelChoice, target: Target, measures: Sequence[Measure], has: BoolArray
    ) -> FloatArray:
        """Measures x draws. The first is the criterion, which takes raw scores if it only ranks."""
        labels, groups = choice.scores.labels[has], choice.scores.groups[has]
        figures = np.empty((len(measures), len(self.picks)))
        for pick, (raw, calibrated) in enumerate(zip(self.raw, self.calibrated, strict=True)):
            draws = self.picks == pick
            left_out = np.ascontiguousarray(choice.counts[draws].T == 0, dtype=np.uint8)
            for place, measure in enumerate(measures):
                scores = raw if place == 0 and target.criterion_ranks else calibrated
                figures[place, draws] = measure.of(scores[:, has], labels, groups, left_out)
        return figures

    def pooling_losses(self, choice: ModelChoice, has: BoolArray) -> FloatArray:
        return np.array([pooling_loss(choice.scores, raw, has) for raw in self.raw])[self.picks]


def calibrated_on(
    target: Target, raw: FloatArray, labels: Labels, groups: IntArray, new: FloatArray
) -> FloatArray:
    """`new` scores, as the out-of-fold ones in `raw` calibrate them."""
    rescaling = target.rescaling(raw, labels, np.unique(groups, return_inverse=True)[1])
    return rescaling.apply(new) if rescaling else new


def _cross_calibrated(target: Target, raw: FloatArray, choice: ModelChoice, has: BoolArray) -> FloatArray:
    scores, calibrated = choice.scores, raw.copy()
    for repeat, assigned in enumerate(scores.folds):
        for fold in np.unique(assigned[has]):
            test, train = has & (assigned == fold), has & (assigned != fold)
            calibrated[repeat, test] = calibrated_on(
                target,
                raw[repeat, train][None],
                scores.labels[train],
                scores.groups[train],
                raw[repeat, test],
            )
    return calibrated
