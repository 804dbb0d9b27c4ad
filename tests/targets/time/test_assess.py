"""From out-of-fold risks to the assessment."""

import msgspec
import numpy as np
import pytest

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.study.settings import Decision
from aliquot.targets.time.figures import harrell
from tests.targets.time.follow_up import TARGET, followed


def choice_of(labels, *candidates):
    count, rows = len(candidates), np.arange(len(labels))
    raw, names = np.array(candidates)[:, None], tuple(map(str, range(count)))
    return ModelChoice.of(
        Scores(names, raw, rows[None] % 5, TARGET, labels, rows, np.ones(count, bool)), 0, 100
    )


def test_the_best_candidate_is_assessed_and_stored(tmp_path):
    labels, risks = followed(400)
    choice = choice_of(labels, risks[::-1], risks**2)
    assessment = TARGET.assess(choice, Decision(threshold=0.4), 1, {})
    (tmp_path / "saved").write_bytes(msgspec.json.encode(assessment))
    figures = assessment.headline()

    assert (assessment.winner, assessment.rule.groups) == ("1", ("low risk", "high risk"))
    assert figures["c_index"] == pytest.approx(harrell(risks[:, 1], labels), abs=0.01)
    assert figures["calibration_ratio_2_low"] < 1 < figures["calibration_ratio_2_high"]
    assert figures["low_risk_observed"] < 0.4 < figures["high_risk_observed"]
    assert figures["net_benefit_5"] > figures["treat_all_5"]
    assert TARGET.load_assessment(tmp_path / "saved") == assessment


def test_a_draw_without_a_comparable_pair_is_passed_over():
    labels = np.column_stack([np.arange(30.0), np.isin(np.arange(30), (0, 1, 29))])
    choice = choice_of(labels, np.linspace([0.5, 0.9], [0.1, 0.2], 30))

    assert np.isnan(choice.out_of_bag).any()
    assert choice.corrected.value == 1
