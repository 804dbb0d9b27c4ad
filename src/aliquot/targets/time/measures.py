"""The figures of a rule's risks, under the keys of `metrics.json`."""

from functools import partial
from typing import Any

import numpy as np

from aliquot.evidence.intervals import ratio
from aliquot.evidence.patients import Counts
from aliquot.targets.base import Measure
from aliquot.targets.measured.assessment import CALIBRATION
from aliquot.targets.time.figures import AtHorizon, harrell
from aliquot.targets.time.horizons import rounded_time
from aliquot.targets.time.keys import NET_BENEFIT, acting_risks, group_key
from aliquot.targets.time.risk_sets import RiskSets
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.time import TimeRule

_BINS = 5  # a Kaplan-Meier risk needs more patients than a share does
_THRESHOLDS = np.r_[1:10, 10:96:5] / 100


def quick_figures(rule: TimeRule, risks: FloatArray, labels: FloatArray) -> dict[str, float]:
    figures = {"c_index": harrell(risks[:, -1], labels)}
    for name, at in _horizons(rule, risks, labels).items():
        figures |= {
            f"auc_{name}": at.auc,
            f"brier_{name}": at.brier,
            f"calibration_ratio_{name}": at.observed_over_expected,
        }
    return figures


def whole_figures(rule: TimeRule, risks: FloatArray, labels: FloatArray) -> dict[Any, Any]:
    horizons = _horizons(rule, risks, labels)
    last = horizons[rule.horizons[-1]]
    figures: dict[Any, Any] = {"uno_c": last.uno, "calibration_slope": last.slope}
    figures["median_follow_up"] = rounded_time(last.sets.median_follow_up)
    for (name, at), threshold in zip(horizons.items(), acting_risks(rule), strict=True):
        figures |= {
            f"observed_{name}": at.observed,
            f"scaled_brier_{name}": at.scaled_brier,
            f"net_benefit_{name}": at.net_benefit(threshold),
            f"treat_all_{name}": float(at.treating_all(threshold)),
            (CALIBRATION, f"risk_{name}"): at.calibration_curve(_BINS),
            (NET_BENEFIT, f"risk_{name}"): at.decision_curve(_THRESHOLDS),
        }
    groups = rule.group_of(risks)
    for position, name in enumerate(rule.groups):
        members = groups == position
        figures[group_key(name, "share")] = members.mean()
        figures[group_key(name, "predicted")] = float(ratio(last.risks @ members, members.sum()))
        figures[group_key(name, "observed")] = float(last.sets.among(members).risk(last.horizon))
    return figures


def further_measures(labels: FloatArray, time: float, when: str, threshold: float | None) -> list[Measure]:
    """At the last horizon. The net benefit's risk is fixed beforehand, so that neither side chooses it."""
    risk = threshold or float(RiskSets.of(labels).risk(time))
    where = f"{risk:.0%}, " + ("the study's threshold" if threshold else "that of the whole cohort")
    return [
        Measure(
            "brier",
            "Brier score",
            partial(_weighted_error, horizon=time),
            f"The Brier score is the squared error of the risk by {when}, so less is better.",
        ),
        Measure(
            "net_benefit",
            "net benefit",
            partial(_weighted_error, horizon=time, threshold=risk),
            f"The net benefit is that of acting from a risk by {when} of {where}: a gain of 0.01 is worth "
            "one more event foreseen in 100, with no more false alarms.",
        ),
    ]


def _weighted_error(
    risks: FloatArray,
    labels: FloatArray,
    units: IntArray,
    weights: Counts,
    horizon: float,
    threshold: float | None = None,
) -> FloatArray:
    """The Brier score or, at a threshold, the net benefit. Censoring is weighed as in the whole cohort."""
    (cases, controls), risks = RiskSets.of(labels).known_at(horizon), risks[..., -1]
    if threshold is None:
        values = cases * (1 - risks) ** 2 + controls * risks**2
    else:
        values = (risks >= threshold) * (cases - controls * threshold / (1 - threshold))
    sums = [np.bincount(units, each, len(weights)) for each in (values.mean(axis=0), cases + controls)]
    return ratio(*(np.stack(sums) @ weights))


def _horizons(rule: TimeRule, risks: FloatArray, labels: FloatArray) -> dict[str, AtHorizon]:
    sets = RiskSets.of(labels)
    return {name: AtHorizon(own, sets, float(name)) for name, own in zip(rule.horizons, risks.T, strict=True)}
