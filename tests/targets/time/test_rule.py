"""Calibration, the graph, the answer, the alarm and recalibration."""

import numpy as np
import onnxruntime
import pytest

from aliquot.estimators.graph import Graph
from aliquot.study.settings import Decision
from aliquot.targets.recalibration import Observed
from aliquot.targets.time.adjustment import HazardAdjustment
from aliquot.targets.time.calibration import HazardCalibration
from aliquot.targets.time.rule import thirds
from aliquot_scorer.arrays import INPUT
from aliquot_scorer.errors import InputError
from aliquot_scorer.ledger.alarm import levels
from tests.targets.time.follow_up import TARGET, followed

LABELS, RISKS = followed(3000)
RULE = TARGET.fit_rule(RISKS[None], LABELS, np.arange(3000), Decision())


def outputs(graph, rows):
    return onnxruntime.InferenceSession(graph).run(None, {INPUT: rows})[0]


def test_calibration_recovers_the_true_risks():
    distorted = HazardAdjustment(0.5, (-0.4,)).apply(RISKS) * [0.6, 1]
    calibrated = HazardCalibration.fit(distorted[None], LABELS, TARGET.times).apply(distorted)

    assert np.abs(distorted - RISKS).mean(axis=0).min() > 0.1
    assert np.abs(calibrated - RISKS).mean(axis=0).max() < 0.02


def test_noise_gets_the_cohorts_risk_and_keeps_its_order():
    calibrated = HazardCalibration.fit(1 - RISKS[None, :, ::-1], LABELS, TARGET.times).apply(
        1 - RISKS[:, ::-1]
    )

    assert calibrated[:, 1] == pytest.approx(RISKS[:, 1].mean(), abs=0.04)
    assert calibrated[:, 1].argmax() == RISKS[:, 0].argmin()


@pytest.mark.parametrize("shifts", [(0.3,), (0.9, -0.2, 0.1)])
def test_the_graph_agrees_and_no_risk_falls_also_once_adjusted(shifts):
    raw = np.sort(np.random.default_rng(0).uniform(-0.1, 1.1, (200, len(shifts))).clip(0, 1))
    calibration, adjustment, graph = HazardCalibration(1.3, shifts), HazardAdjustment(0.7, (0.4,)), Graph()
    saved = graph.model(calibration.to_onnx(graph, INPUT), len(shifts), len(shifts)).SerializeToString()
    changed, fields = adjustment.of_graph(saved)
    risks = calibration.apply(raw)

    assert (np.diff(risks) >= 0).all()
    assert outputs(saved, raw) == pytest.approx(risks, abs=1e-12)
    assert outputs(changed, raw) == pytest.approx(adjustment.apply(risks), abs=1e-8)
    assert HazardCalibration(**fields).apply(raw) == pytest.approx(adjustment.apply(risks), abs=1e-8)
    assert adjustment.undone().after(adjustment).apply(risks) == pytest.approx(risks)


def test_groups_are_thirds_that_part_no_ties():
    assert np.bincount(RULE.decide(RISKS)) == pytest.approx([1000] * 3, abs=2)
    assert [RULE.decide(row[None])[0] for row in RISKS[:50]] == RULE.decide(RISKS[:50])
    assert thirds(np.repeat([0.1, 0.2, 0.6], [5, 1, 4])) == pytest.approx((0.15, 0.4))


def test_the_rule_holds_no_patients_time():
    labels, risks = followed(60)
    times = [time for time, _ in TARGET.fit_rule(risks[None], labels, np.arange(60), Decision()).usual]

    assert not set(times) & set(labels[:, 0])
    assert np.histogram(labels[labels[:, 1] == 1, 0], [0, *times])[0].min() >= 5


@pytest.mark.parametrize("censoring", [12, 1.5])
@pytest.mark.parametrize(
    ("change", "raised"),
    [
        ({}, None),
        ({"hazard": 2}, "more common"),
        ({"hazard": 0.4}, "less common"),
        ({"slope": 0}, "overconf"),
    ],
)
def test_the_alarm_follows_the_truth_however_young_the_follow_up(change, raised, censoring):
    labels, risks = followed(3000, seed=1, censoring=censoring, **change)
    paths = levels(RULE.departures(risks, labels.tolist()), np.arange(3000), np.arange(3000))
    over = " ".join(name for name, path in paths.items() if path.max() >= 1)

    assert raised in over if raised else not over


def test_recalibration_changes_only_what_the_outcomes_call_for():
    def found(**change):
        labels, risks = followed(1500, seed=2, **change)
        return HazardAdjustment.supported_by(RULE, risks, labels, np.arange(1500))

    assert found().is_none
    assert (found(hazard=2).slope, np.exp(found(hazard=2).shifts[0])) == (1, pytest.approx(2, rel=0.1))
    assert found(slope=0.5).slope == pytest.approx(0.5, abs=0.08)


def test_a_recalibration_gains_out_of_sample_and_keeps_every_group():
    def proposed(count):
        labels, risks = followed(count, seed=3, hazard=0.4)
        observed = Observed(risks, labels, np.arange(count), np.zeros(count, bool))
        return risks, TARGET.recalibrator().from_outcomes(RULE, {}, observed, Decision(), 0)

    risks, proposal = proposed(400)

    assert proposal.gains["brier_5"].value < 0
    assert proposal.metrics["calibration_ratio_5"] == pytest.approx(1, abs=0.1)
    assert proposal.rule.decide(proposal.adjustment.apply(risks)) == RULE.decide(risks)
    with pytest.raises(InputError, match="Too little follow-up"):
        proposed(25)
