"""The likelihood of each kind of outcome, given one score for each row."""

from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import expit, log_expit, logit

from aliquot.models.regression.links import IdentityLink, Link, ProportionalHazards, ProportionalOdds
from aliquot_scorer.arrays import FloatArray, IntArray

_NONE = np.empty(0)


class Loss(NamedTuple):
    """Minus the log-likelihood, and its gradients."""

    value: float
    by_score: FloatArray
    by_own: FloatArray = _NONE


class Likelihood(Protocol):
    """The training rows' outcomes. `own` are the likelihood's own parameters, such as cuts between grades."""

    strata: IntArray  # whose mix inner folds keep
    start: FloatArray  # the best `own` when all scores are 0
    curvature: float  # about the loss's second derivative by one row's score

    def take(self, rows: IntArray) -> Self: ...

    def loss(self, scores: FloatArray, own: FloatArray) -> Loss: ...

    def link(self, scores: FloatArray, own: FloatArray) -> Link: ...


class Numbers:
    """Least squares."""

    start, curvature = _NONE, 1.0

    def __init__(self, values: FloatArray) -> None:
        self.values = values
        self.strata = (values > np.median(values)).astype(np.int64)

    def take(self, rows: IntArray) -> Self:
        return type(self)(self.values[rows])

    def loss(self, scores: FloatArray, own: FloatArray) -> Loss:
        errors = scores - self.values
        return Loss(float(errors @ errors) / 2, errors)

    def link(self, scores: FloatArray, own: FloatArray) -> Link:
        return IdentityLink()


class Grades:
    """Proportional odds (McCullagh 1980), of grades 0, 1, ... that all occur.

    Its own parameters are the first cut and the logs of the gaps to the next ones, which keeps them in order.
    """

    def __init__(self, grades: IntArray) -> None:
        self.strata = grades
        self.counts = np.bincount(grades)
        shares = self.counts / len(grades)
        cuts = logit(np.cumsum(shares)[:-1])
        self.start = np.append(cuts[0], np.log(np.diff(cuts)))
        self.curvature = float(1 - (shares**3).sum()) / 3

    def take(self, rows: IntArray) -> Self:
        return type(self)(self.strata[rows])

    def loss(self, scores: FloatArray, own: FloatArray) -> Loss:
        cuts, gaps = self._cuts(own)
        edges, grades, between = np.r_[-np.inf, cuts, np.inf], self.strata, self.counts[1:-1]
        # A grade's probability is P(not above it) x P(not below it) x (1 - exp(-its gap)).
        upper, lower = edges[grades + 1] - scores, scores - edges[grades]
        value = -log_expit(upper).sum() - log_expit(lower).sum() - between @ np.log(-np.expm1(-gaps))
        above, below = expit(-upper), expit(-lower)
        by_cut = np.bincount(grades, below)[1:] - np.bincount(grades, above)[:-1]
        by_own = np.cumsum(by_cut[::-1])[::-1]
        by_own[1:] = gaps * (by_own[1:] + between * np.exp(-gaps) / np.expm1(-gaps))
        return Loss(value, above - below, by_own)

    def link(self, scores: FloatArray, own: FloatArray) -> Link:
        return ProportionalOdds(self._cuts(own)[0])

    @staticmethod
    def _cuts(own: FloatArray) -> tuple[FloatArray, FloatArray]:
        gaps = np.exp(np.clip(own[1:], -30, 30))  # a line search may try any step
        return np.cumsum(np.append(own[0], gaps)), gaps


class Times:
    """Cox's partial likelihood, with Efron's (1977) handling of ties."""

    start = _NONE

    def __init__(self, times: FloatArray, events: IntArray, horizons: FloatArray) -> None:
        self.times, self.strata, self.horizons = times, events, horizons
        self.curvature = float(events.mean())
        with_event = np.flatnonzero(events)
        self._failed = with_event[np.argsort(times[with_event], kind="stable")]
        self._moments, first, self._moment, tied = np.unique(
            times[self._failed], return_index=True, return_inverse=True, return_counts=True
        )
        self._lived = np.searchsorted(self._moments, times, side="right")  # moments at which a row is at risk
        self._gone = (np.arange(len(self._failed)) - first[self._moment]) / tied[self._moment]

    def take(self, rows: IntArray) -> Self:
        return type(self)(self.times[rows], self.strata[rows], self.horizons)

    def loss(self, scores: FloatArray, own: FloatArray) -> Loss:
        hazards, at_risk = self._risk_sets(scores)
        exposure = self._cumulative(at_risk)[self._lived]
        exposure[self._failed] -= np.bincount(self._moment, self._gone / at_risk)[self._moment]
        value = np.log(at_risk).sum() - (scores[self._failed] - scores.max()).sum()
        return Loss(value, hazards * exposure - self.strata)

    def link(self, scores: FloatArray, own: FloatArray) -> Link:
        reached = np.searchsorted(self._moments, self.horizons, side="right")
        baseline = self._cumulative(self._risk_sets(scores)[1])[reached]
        return ProportionalHazards(np.log(baseline + np.finfo(float).tiny) - scores.max())

    def _risk_sets(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each row's hazard relative to the highest, and at each event their sum over those at risk."""
        hazards = np.exp(np.maximum(scores - scores.max(), -500))
        living = np.cumsum(np.bincount(self._lived, hazards)[:0:-1])[::-1]
        failing = np.bincount(self._moment, hazards[self._failed])
        return hazards, living[self._moment] - self._gone * failing[self._moment]

    def _cumulative(self, at_risk: FloatArray) -> FloatArray:
        """The baseline hazard up to none, one, two ... of the moments with events."""
        return np.append(0, np.cumsum(np.bincount(self._moment, 1 / at_risk)))
