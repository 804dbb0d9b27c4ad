"""How good risks are, where some patients left before their outcome was seen.

Censoring is weighed by the cohort's own reverse Kaplan-Meier curve, so it must not depend on the risk. The
measures are those that McLernon et al. recommend (Ann Intern Med 2023).
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from aliquot.evidence.concordance import concordance, weighted_concordance
from aliquot.evidence.intervals import defined_mean, ratio
from aliquot.evidence.patients import Counts
from aliquot.targets.time.cox import fit_cox
from aliquot.targets.time.risk_sets import RiskSets
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.time import log_hazards


def weighted_harrell(raw: FloatArray, labels: FloatArray, units: IntArray, weights: Counts) -> FloatArray:
    """Of the risk at the last horizon, pooled within each repeat. `raw` is repeats x samples x horizons."""
    times, is_event = labels[:, 0], labels[:, 1] == 1
    return defined_mean(
        np.array([weighted_concordance(-each[:, -1], times, units, weights, is_event) for each in raw])
    )


def harrell(risks: FloatArray, labels: FloatArray) -> float:
    return concordance(-risks, labels[:, 0], labels[:, 1] == 1)


class AtHorizon:
    """The figures of each sample's risk by one horizon. They are NaN if the follow-up does not reach it."""

    def __init__(self, risks: FloatArray, sets: RiskSets, horizon: float) -> None:
        self.risks, self.sets, self.horizon = risks, sets, horizon
        self.observed = float(sets.risk(horizon))

    @cached_property
    def _known(self) -> tuple[FloatArray, FloatArray]:
        return self.sets.known_at(self.horizon)

    @property
    def uno(self) -> float:
        """Uno's C, over the pairs whose first event came by the horizon."""
        sets = self.sets
        times = sets.times[sets.ranks]
        weights = (times <= self.horizon) / np.maximum(sets.uncensored[sets.ranks], 1e-12) ** 2
        return concordance(-self.risks, times, sets.is_event, weights)

    @property
    def auc(self) -> float:
        """Of those with the event by then, against those still free of it."""
        ranks = np.unique(self.risks, return_inverse=True)[1]
        cases, controls = (np.bincount(ranks, each) for each in self._known)
        return float(ratio(cases @ (controls.cumsum() - controls / 2), cases.sum() * controls.sum()))

    @property
    def brier(self) -> float:
        cases, controls = self._known
        errors = cases @ (1 - self.risks) ** 2 + controls @ self.risks**2
        return np.nan if np.isnan(self.observed) else float(errors / self.sets.weights.sum())

    @property
    def scaled_brier(self) -> float:
        """The share of the Brier score that is saved against giving everyone the observed risk."""
        return float(1 - ratio(self.brier, self.observed * (1 - self.observed)))

    @property
    def observed_over_expected(self) -> float:
        return float(ratio(self.observed, np.average(self.risks, weights=self.sets.weights)))

    @property
    def slope(self) -> float:
        """Of the log cumulative hazard, in a Cox model of the follow-up to the horizon."""
        logs = log_hazards(self.risks)
        return fit_cox(logs - logs.mean(), self.sets, self.horizon).slope

    def net_benefit(self, threshold: float) -> float:
        """Of acting from this risk, by the Kaplan-Meier risk of those who reach it."""
        treated = self.sets.among(self.risks >= threshold)
        share = treated.weights.sum() / self.sets.weights.sum()
        risk = np.nan if np.isnan(self.observed) else treated.last_risk(self.horizon)
        return float(share * _benefit(risk, threshold))

    def treating_all(self, threshold: ArrayLike) -> FloatArray:
        return _benefit(self.observed, threshold)

    def decision_curve(self, thresholds: FloatArray) -> FloatArray:
        """`net_benefit` at ascending thresholds, stacked below them."""
        sizes, risks = self.sets.by_band(
            np.searchsorted(thresholds, self.risks, "right"), len(thresholds) + 1, self.horizon, True
        )
        benefits = sizes[1:] / sizes[0] * _benefit(risks[1:], thresholds)
        return np.array([thresholds, np.where(np.isnan(self.observed), np.nan, benefits)])

    def calibration_curve(self, bins: int) -> FloatArray:
        """The mean risk and the Kaplan-Meier risk in groups of like risks, stacked."""
        groups = np.searchsorted(np.quantile(self.risks, np.arange(1, bins) / bins), self.risks, "right")
        predicted = ratio(np.bincount(groups, self.risks, bins), np.bincount(groups, minlength=bins))
        observed = self.sets.by_band(groups, bins, self.horizon)[1]
        return np.array([predicted, np.where(np.isnan(predicted + self.observed), np.nan, observed)])


def _benefit(risk: ArrayLike, threshold: ArrayLike) -> FloatArray:
    return 1 - np.subtract(1, risk) / np.subtract(1, threshold)
