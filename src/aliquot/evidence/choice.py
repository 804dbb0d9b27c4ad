"""The choice of the winner, and what it is worth once the luck of being chosen is taken out.

This is bootstrap bias-corrected cross-validation (Tsamardinos, Greasidou and Borboudakis 2018): each draw
of patients chooses again, and the patients that it left out score its choice.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aliquot.evidence.intervals import Estimate, defined_mean, enclosing, percentiles
from aliquot.evidence.leaderboard import LeaderboardRow
from aliquot.evidence.patients import Counts, Patients
from aliquot.evidence.scores import Criterion, Labels, Scores
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

CLEAR_LEAD = 2.0  # standard errors of the paired difference by which a rival must beat the preferred one
_TIE = 1e-13


def choose(figures: FloatArray, eligible: BoolArray, preferred: int | None, margins: FloatArray) -> IntArray:
    """The winner in each row of `figures`: the best that beats the preferred one by more than its margin.

    The preferred candidate wins if there is none, and of equals the first.
    """
    figures = figures.round(12)
    contends = np.broadcast_to(eligible, figures.shape)
    if preferred is not None and eligible[preferred]:
        contends = contends & (figures - figures[:, [preferred]] > margins)
        contends[:, preferred] = True
    return np.where(contends, figures, -np.inf).argmax(axis=1)


def within_folds(target: Criterion, raw: FloatArray, labels: Labels, folds: IntArray) -> float:
    """The mean of the test folds' own figures, which shifts between the folds' models cannot lower."""
    figures = []
    for repeat, fold in zip(raw, folds, strict=True):
        names, units = np.unique(fold, return_inverse=True)
        figures.append(target.criterion(repeat[None], labels, units, np.eye(len(names), dtype=np.uint8)))
    return float(defined_mean(np.concatenate(figures)))


@dataclass(frozen=True)
class ModelChoice:
    """Every candidate's criterion on the whole cohort and on both sides of every bootstrap draw."""

    scores: Scores
    patients: Patients
    counts: Counts  # draws x patients
    pooled: FloatArray  # candidates
    in_bag: FloatArray  # draws x candidates
    out_of_bag: FloatArray
    lead: float = CLEAR_LEAD

    @classmethod
    def of(cls, scores: Scores, seed: int, draws: int | None = None) -> "ModelChoice":
        strata, criterion = scores.target.strata(scores.labels), scores.target.criterion
        patients = Patients(strata, scores.groups, int(strata.max()) + 1)
        # Fewer draws blur an interval by a share of its width, which in a large cohort is next to nothing.
        draws = draws or int(np.clip(2e7 // scores.raw[0, 0].size, 200, 1000))
        counts = patients.bootstrap(draws, seed, leave_out=True, optional=scores.target.optional_strata)
        weights = np.ascontiguousarray(np.vstack([np.ones_like(counts[:1]), counts, counts == 0]).T)
        figures = np.column_stack(
            [criterion(each, scores.labels, scores.groups, weights) for each in scores.raw]
        )
        return cls(scores, patients, counts, figures[0], figures[1 : draws + 1], figures[draws + 1 :])

    @cached_property
    def winner(self) -> int:
        return int(self._choose(self.pooled[None])[0])

    @cached_property
    def winners(self) -> IntArray:
        """Each draw's own winner."""
        return self._choose(self.in_bag)

    @cached_property
    def corrected(self) -> Estimate:
        """The winner-corrected criterion."""
        draws = self._corrected  # under heavy censoring, a draw may leave out no pair to compare
        return self.scores.target.interval(float(defined_mean(draws)), draws, self.patients)

    def raw_in(self, draw: int) -> FloatArray:
        """The scores of that draw's own winner."""
        return self.scores.raw[self.winners[draw]]

    @property
    def of_samples(self) -> "ModelChoice":
        """The same choice with a row for each sample, which it has unless it is of units."""
        return self

    @property
    def naive(self) -> float:
        return float(self.pooled[self.scores.eligible].max())

    def leaderboard(self, headline: tuple[float, FloatArray] | None = None) -> list[LeaderboardRow]:
        """`headline` is its value, and that in each of the first draws, if the calibration changes it."""
        scores, rows, (value, judged) = self.scores, [], headline or (self.corrected.value, self._corrected)
        for position in np.argsort(-self.pooled.round(12), kind="stable").tolist():
            lead = value - self.pooled[position]
            gaps = judged - self.out_of_bag[: len(judged), position]
            within = within_folds(scores.target, scores.raw[position], scores.labels, scores.folds)
            row = LeaderboardRow(
                name=scores.names[position],
                estimate=self.scores.target.interval(
                    self.pooled[position], self.in_bag[:, position], self.patients
                ),
                within_fold=None if np.isnan(within) else within,
                difference=enclosing(lead, percentiles(gaps)),
                wins=float(np.mean(self.winners == position)),
                eligible=bool(scores.eligible[position]),
                preferred=position == scores.preferred,
                baseline=position == scores.baseline,
                margin=float(self._margins[position]) if self._is_rival(position) else None,
            )
            rows.append(row)
        return rows

    @cached_property
    def _corrected(self) -> FloatArray:
        return self.out_of_bag[np.arange(len(self.winners)), self.winners]

    def _is_rival(self, candidate: int) -> bool:
        eligible, preferred = self.scores.eligible, self.scores.preferred
        return preferred not in (None, candidate) and bool(eligible[preferred] and eligible[candidate])

    @cached_property
    def _margins(self) -> FloatArray:
        margins = self.lead * (self.in_bag - self.in_bag[:, [self.scores.preferred or 0]]).std(axis=0)
        if self.scores.frugal is not None:
            margins[self.scores.frugal] = -_TIE
        return margins

    def _choose(self, figures: FloatArray) -> IntArray:
        return choose(figures, self.scores.eligible, self.scores.preferred, self._margins)
