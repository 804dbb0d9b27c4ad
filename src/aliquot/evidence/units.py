"""The choice of a winner that answers for each patient, specimen or slide.

Every bootstrap draw chooses the pooling as well as the model, so the corrected figure pays for both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from aliquot.evidence.choice import ModelChoice, choose
from aliquot.evidence.scores import Scores
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.units import Pooling, pooled

POOLING_LEAD = 1.0  # standard errors of the paired difference by which another pooling must beat the first


@dataclass(frozen=True)
class UnitScores:
    samples: Scores
    units: IntArray  # each sample's, as 0, 1, ... A unit has one patient and one label
    unfamiliar: BoolArray  # candidates x samples, out of fold

    @cached_property
    def firsts(self) -> IntArray:
        return np.unique(self.units, return_index=True)[1]

    def under(self, pooling: Pooling) -> Scores:
        """With a row for each unit."""
        samples, firsts = self.samples, self.firsts
        raw = [
            [pooled(pooling, repeat, self.units, unfamiliar, len(firsts)).raw for repeat in repeats]
            for repeats, unfamiliar in zip(samples.raw, self.unfamiliar, strict=True)
        ]
        return replace(
            samples,
            raw=np.array(raw),
            folds=samples.folds[:, firsts],
            labels=samples.labels[firsts],
            groups=samples.groups[firsts],
        )

    def distinct(self, poolings: Sequence[Pooling]) -> list[Pooling]:
        """Of those that would take the same samples from every unit, the first."""
        sizes, found = np.bincount(self.units), dict[tuple[object, ...], Pooling]()
        for pooling in poolings:
            found.setdefault((pooling.towards, pooling.taken(sizes).tobytes()), pooling)
        return list(found.values())


@dataclass(frozen=True, kw_only=True)
class UnitChoice(ModelChoice):
    """Its scores have a row for each unit, and each candidate's figures are those of its own pooling."""

    given: UnitScores
    poolings: list[Pooling]
    by_pooling: list[FloatArray] = field(repr=False)  # as `scores.raw`
    picks: IntArray  # the whole cohort and then each draw x candidates: the pooling that it chose
    seed: int

    @classmethod
    def among(cls, given: UnitScores, poolings: Sequence[Pooling], seed: int) -> "UnitChoice":
        poolings = given.distinct(poolings)
        choices = [ModelChoice.of(given.under(pooling), seed) for pooling in poolings]
        # Draws x candidates x poolings, where the whole cohort stands before the draws.
        seen = np.stack([np.vstack([each.pooled, each.in_bag]) for each in choices], axis=-1)
        unseen = np.stack([each.out_of_bag for each in choices], axis=-1)
        margins = POOLING_LEAD * (seen[1:] - seen[1:, :, :1]).std(axis=0)
        every = np.ones(len(poolings), dtype=bool)
        picks = np.column_stack([choose(seen[:, at], every, 0, margin) for at, margin in enumerate(margins)])
        chosen = np.take_along_axis(seen, picks[..., None], -1)[..., 0]
        by_pooling = [each.scores.raw for each in choices]
        raw = np.array([by_pooling[pick][candidate] for candidate, pick in enumerate(picks[0])])
        return cls(
            replace(choices[0].scores, raw=raw),
            choices[0].patients,
            choices[0].counts,
            chosen[0],
            chosen[1:],
            np.take_along_axis(unseen, picks[1:, :, None], -1)[..., 0],
            given=given,
            poolings=poolings,
            by_pooling=by_pooling,
            picks=picks,
            seed=seed,
        )

    @property
    def pooling(self) -> Pooling:
        return self.poolings[self.picks[0, self.winner]]

    @cached_property
    def pooling_winners(self) -> IntArray:
        """The pooling of each draw's own winner."""
        return self.picks[1:][np.arange(len(self.winners)), self.winners]

    def raw_in(self, draw: int) -> FloatArray:
        return self.by_pooling[self.pooling_winners[draw]][self.winners[draw]]

    @cached_property
    def of_samples(self) -> ModelChoice:
        """The same draws with the same winners, judged on single samples."""
        own = ModelChoice.of(self.given.samples, self.seed, len(self.counts))
        assert np.array_equal(own.counts, self.counts)
        vars(own).update(winner=self.winner, winners=self.winners)
        return own
