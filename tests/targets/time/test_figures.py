"""The estimates, against published values, statsmodels, and their definitions pair by pair."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from aliquot.targets.time.cox import cox_at, fit_cox
from aliquot.targets.time.figures import AtHorizon, harrell, weighted_harrell
from aliquot.targets.time.risk_sets import RiskSets
from tests.targets.time.follow_up import followed

LABELS, RISKS = followed(300, digits=1)  # with ties, and with times of 0
TIMES, EVENTS = LABELS.T


def test_kaplan_meier_and_greenwood_are_those_of_statsmodels():
    sets, theirs = RiskSets.of(LABELS), SurvfuncRight(TIMES, EVENTS)
    times, free = theirs.surv_times[:-1], theirs.surv_prob[:-1]
    reach = 1.959964 * theirs.surv_prob_se[:-1] / (free * -np.log(free))

    assert 1 - sets.risk(times) == pytest.approx(free)
    assert 1 - sets.risk_bounds(times) == pytest.approx(free ** np.exp([-reach, reach]))


def test_the_median_follow_up_is_that_of_the_reverse_curve():
    labels = followed(300)[0]

    assert RiskSets.of(labels).median_follow_up == SurvfuncRight(labels[:, 0], 1 - labels[:, 1]).quantile(0.5)


def test_the_cox_slope_is_that_of_statsmodels():
    x = np.log(RISKS[:, 1])
    theirs = PHReg(np.minimum(TIMES, 5), x[:, None], EVENTS * (TIMES <= 5), ties="efron").fit()
    ours = fit_cox(x, RiskSets.of(LABELS), 5)

    assert (ours.slope, ours.information**-0.5) == pytest.approx((theirs.params[0], theirs.bse[0]), 1e-6)


def test_concordance_counts_the_pairs_whose_order_is_known():
    risks, draw = RISKS.round(1), np.random.default_rng(0).integers(3, size=(300, 1), dtype=np.uint8)
    is_later = (TIMES[:, None] < TIMES) | ((TIMES[:, None] == TIMES) & (EVENTS == 0))
    pairs = EVENTS[:, None] * is_later * draw * draw.T
    won = (np.sign(risks[:, 1, None] - risks[:, 1]) + 1) / 2

    assert weighted_harrell(risks[None], LABELS, np.arange(300), draw)[0] == pytest.approx(
        np.average(won, weights=pairs)
    )


def test_censoring_does_not_move_the_figures_at_a_horizon():
    (labels, risks), (complete, _) = followed(40_000, censoring=7), followed(40_000, censoring=1e9)
    seen, truth = (AtHorizon(risks[:, 1], RiskSets.of(each), 5) for each in (labels, complete))

    for name in ("auc", "brier", "uno", "observed"):
        assert getattr(seen, name) == pytest.approx(getattr(truth, name), abs=0.008), name
    assert truth.brier == pytest.approx(np.mean((risks[:, 1] - (complete[:, 0] <= 5)) ** 2), 1e-4)
    assert (seen.slope, seen.observed_over_expected) == pytest.approx((1, 1), abs=0.03)


def test_follow_up_that_was_cut_at_the_horizon_gives_the_same_figures():
    cut = np.column_stack([np.minimum(TIMES, 5), EVENTS * (TIMES <= 5)])
    whole, short = (AtHorizon(RISKS[:, 1], RiskSets.of(each), 5) for each in (LABELS, cut))

    for name in ("auc", "brier", "uno", "slope", "observed"):
        assert getattr(short, name) == pytest.approx(getattr(whole, name)), name


def test_nothing_is_said_of_a_horizon_past_the_follow_up():
    at = AtHorizon(RISKS[:, 1], RiskSets.of(followed(300, censoring=4)[0]), 5)

    assert np.isnan([at.auc, at.brier, at.observed_over_expected, at.net_benefit(0.3)]).all()
    assert np.isnan(at.calibration_curve(5)[1]).all()


def test_the_curves_are_each_groups_own_kaplan_meier_risk():
    at, thresholds = AtHorizon(RISKS[:, 0], RiskSets.of(LABELS), 2), np.array([0.05, 0.2, 0.4, 0.999])
    lowest, highest = (np.argsort(RISKS[:, 0])[each] for each in (slice(100), slice(200, None)))

    assert at.decision_curve(thresholds)[1] == pytest.approx(list(map(at.net_benefit, thresholds)))
    assert at.calibration_curve(3)[1, ::2] == pytest.approx(
        [float(RiskSets.of(LABELS[rows]).risk(2)) for rows in (lowest, highest)]
    )


def _spline(values, knots):
    first, middle, last = knots
    cubes = [np.maximum(values - knot, 0) ** 3 for knot in knots]
    tails = (cubes[2] * (middle - first) - cubes[1] * (last - first)) / (last - middle)
    return (cubes[0] + tails) / (last - first) ** 2


def _mclernon(path, with_pgr):
    table = pd.read_csv(path)
    years, nodes, pgr = table.time / 365.25, table.nodes.clip(upper=19), table.pgr.clip(upper=1360)
    terms = [table["size"] == "20-50", table["size"] == ">50", nodes, _spline(nodes, (0, 1, 9))]
    terms += [table.grade == 3, *[pgr, _spline(pgr, (0, 41, 486))] * with_pgr]
    return np.array(terms, float).T, np.column_stack([years.clip(upper=5), table.event * (years <= 5)])


@pytest.mark.parametrize("with_pgr", [False, True])
def test_the_published_validation_of_rotterdam_on_gbsg(cohorts, with_pgr):
    folder = cohorts / "survival/rotterdam-gbsg"
    x, trained = _mclernon(folder / "cohort.csv", with_pgr)
    weights = PHReg(trained[:, 0], x, trained[:, 1], ties="efron").fit().params
    sets = RiskSets.of(trained)
    baseline = cox_at(1.0, x @ weights, sets, 5).hazards.cumsum()
    x, labels = _mclernon(folder / "external.csv", with_pgr)
    relative = np.exp((x * weights).sum(axis=1))
    early, last = (
        AtHorizon(-np.expm1(-sets.step(baseline, time) * relative), RiskSets.of(labels), time)
        for time in (4.99, 5)
    )
    ours = [harrell(last.risks, labels), last.uno, early.auc, early.brier, early.scaled_brier]
    ours += [last.observed_over_expected, last.slope, last.net_benefit(0.23), last.treating_all(0.23)]

    expected = pd.read_csv(folder / "oracle.tsv", sep="\t")["recomputed" + "_with_pgr" * with_pgr]
    assert ours == pytest.approx(expected.tolist(), abs=5.1e-7)
