"""Who is at risk at each time, under any weights: Kaplan and Meier's curves follow from that.

Where an event and a censoring share a time, the event came first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from aliquot.evidence.intervals import Z, ratio
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class RiskSets:
    times: FloatArray  # distinct and ascending
    ranks: IntArray  # each sample's position in them
    is_event: BoolArray
    weights: FloatArray

    @classmethod
    def of(cls, labels: FloatArray, weights: FloatArray | float = 1.0) -> Self:
        times, ranks = np.unique(labels[:, 0], return_inverse=True)
        return cls(times, ranks, labels[:, 1] == 1, np.ones(len(ranks)) * weights)

    def among(self, rows: BoolArray) -> "RiskSets":
        return RiskSets(self.times, self.ranks, self.is_event, self.weights * rows)

    @cached_property
    def events(self) -> FloatArray:
        return self.totals(self.weights * self.is_event)

    @cached_property
    def at_risk(self) -> FloatArray:
        return self.totals(self.weights)[::-1].cumsum()[::-1]

    def totals(self, values: FloatArray) -> FloatArray:
        """Of the samples that end at each time."""
        return np.asarray(np.bincount(self.ranks, values, len(self.times)), float)

    def followed(self, until: ArrayLike) -> FloatArray:
        """How many were followed at least that long."""
        return np.append(self.at_risk, 0)[np.searchsorted(self.times, until)]

    def events_by(self, at: ArrayLike) -> FloatArray:
        return self.step(self.events.cumsum(), at)

    def risk(self, at: ArrayLike) -> FloatArray:
        """One less the Kaplan-Meier curve. It is NaN past the follow-up, unless nobody was left."""
        risk = self.last_risk(at)
        return np.where((self.followed(at) > 0) | (risk > 1 - 1e-12), risk, np.nan)

    def last_risk(self, at: ArrayLike) -> FloatArray:
        """The same, but level past the follow-up."""
        return self.step(1 - np.cumprod(1 - self._hazards), at)

    def by_band(
        self, bands: IntArray, count: int, horizon: float, and_above: bool = False
    ) -> tuple[FloatArray, FloatArray]:
        """The size and `last_risk` of each band of samples at once, or of each with the bands above it."""
        steps = self.times[(self.events > 0) & (self.times <= horizon)]
        # The events up to which each sample is at risk.
        cells = bands * (len(steps) + 1) + np.searchsorted(steps, self.times, "right")[self.ranks]
        is_case = self.is_event & (self.times[self.ranks] <= horizon)
        ending, events = (
            np.bincount(cells, each, count * (len(steps) + 1)).reshape(count, -1)
            for each in (self.weights, self.weights * is_case)
        )
        if and_above:
            ending, events = ending[::-1].cumsum(axis=0)[::-1], events[::-1].cumsum(axis=0)[::-1]
        at_risk = ending[:, ::-1].cumsum(axis=1)[:, ::-1]
        return at_risk[:, 0], 1 - (1 - events / np.maximum(at_risk, 1e-12)).prod(axis=1)

    def cumulative_hazard(self, at: ArrayLike) -> FloatArray:
        """Nelson and Aalen's."""
        return self.step(self._hazards.cumsum(), at)

    def risk_bounds(self, at: ArrayLike) -> FloatArray:
        """The stacked ends of Greenwood's 95% interval on the log-log scale, if weights count patients."""
        terms = np.nan_to_num(ratio(self._hazards, self.at_risk - self.events))
        risk = self.risk(at)
        free = np.clip(1 - risk, 1e-12, 1 - 1e-12)
        reach = Z * np.sqrt(self.step(terms.cumsum(), at)) / -np.log(free)
        low, high = 1 - free ** np.exp(-reach), 1 - free ** np.exp(reach)
        # Without an event, or without a survivor, the formula has no width. The exact binomial bound has.
        high = np.where(risk == 0, 1 - 0.025 ** ratio(1, self.followed(at)), high)
        low = np.where(risk > 1 - 1e-12, 0.025 ** ratio(1, self.events_by(at)), low)
        return np.array([np.minimum(low, risk), np.maximum(high, risk)])

    @cached_property
    def uncensored(self) -> FloatArray:
        """The reverse Kaplan-Meier curve, just before each time."""
        exposed = self.at_risk - self.events
        leaving = np.divide(
            self.totals(self.weights * ~self.is_event), exposed, np.zeros(len(exposed)), where=exposed > 1e-9
        )
        return np.cumprod(np.append(1, 1 - leaving[:-1]))

    @property
    def median_follow_up(self) -> float:
        """When half would have been censored, had no event come first. NaN if the curve stays above that."""
        halved = np.flatnonzero(self.uncensored[1:] <= 0.5)
        return float(self.times[halved[0]]) if len(halved) else np.nan

    def known_at(self, horizon: float) -> tuple[FloatArray, FloatArray]:
        """The weights of those with the event by then, and of those free of it, raised to stand in for
        the ones that were censored before."""
        is_case = self.is_event & (self.times[self.ranks] <= horizon)
        reached = min(int(np.searchsorted(self.times, horizon)), len(self.times) - 1)
        weights = self.weights / np.maximum(self.uncensored[np.minimum(self.ranks, reached)], 1e-12)
        return weights * is_case, weights * (~is_case & (self.times[self.ranks] >= horizon))

    def step(self, values: FloatArray, at: ArrayLike) -> FloatArray:
        """A curve that starts at 0 and has these values from each of the times."""
        return np.append(0, values)[np.searchsorted(self.times, at, "right")]

    @cached_property
    def _hazards(self) -> FloatArray:
        return np.divide(self.events, self.at_risk, np.zeros(len(self.times)), where=self.at_risk > 0)
