import msgspec
import numpy as np
import pytest
from scipy.stats import linregress
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from aliquot.study.settings import Decision
from aliquot.targets.number.rule import reach_and_spread
from aliquot.targets.number.target import Number
from aliquot_scorer.errors import InputError
from aliquot_scorer.targets.number import NumberRule
from tests.targets.outcomes import choice_among, observed

TARGET, RULE = Number("dose", "", (50.0,)), NumberRule("dose", "", 8.3, 0.9, 5.0)


def simulated(count=200, seed=0):
    """Calibrated predictions, whose errors have a standard deviation of 5, and the outcomes."""
    rng = np.random.default_rng(seed)
    predicted = rng.normal(50, 10, count)
    return predicted[:, None], predicted + rng.normal(0, 5, count)


def test_frozen_figures_are_those_of_scikit_learn_and_scipy():
    scores, values = simulated()
    scores = 0.8 * scores + 12
    found, errors = (
        TARGET.frozen_metrics(RULE, observed(scores, values), Decision(), 0),
        scores[:, 0] - values,
    )
    line = linregress(scores[:, 0], values)
    expected = {
        "r2": r2_score(values, scores),
        "rmse": root_mean_squared_error(values, scores),
        "mae": mean_absolute_error(values, scores),
        "calibration_slope": line.slope,
        "calibration_intercept": line.intercept,
        "upper_agreement": errors.mean() + 1.96 * errors.std(ddof=1),
        "coverage": np.mean(abs(errors) <= 8.3),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    width = found["calibration_slope_high"] - found["calibration_slope_low"]
    assert width == pytest.approx(2 * 1.96 * line.stderr, rel=0.2)
    once = np.ones((200, 1), np.uint8)
    assert TARGET.criterion(scores[None], values, np.arange(200), once) == pytest.approx(expected["r2"])


def test_the_headline_is_of_the_calibrated_winner_and_agrees_with_its_error(tmp_path):
    scores, values = simulated()
    choice = choice_among(TARGET, [scores[::-1], 0.5 * scores + 25], values, np.arange(200))
    found = TARGET.assess(choice, Decision(), 1, {"half": np.where(np.arange(200) < 100, "a", "b")})
    assert (found.winner, found.calibration.slope) == ("1", pytest.approx(2, abs=0.15))
    assert found.naive < 0.65 < found.corrected.value == pytest.approx(r2_score(values, scores), abs=0.02)
    assert found.corrected.value == pytest.approx(1 - found.headline()["rmse"] ** 2 / values.var())
    assert found.leaderboard[0].difference.value == pytest.approx(found.corrected.value - found.naive)
    half = found.evidence.subgroups["half"]["a"].metrics["mae"].value
    assert half == pytest.approx(mean_absolute_error(values[:100], scores[:100]), rel=0.05)
    (file := tmp_path / "assessment.json").write_bytes(msgspec.json.encode(found))
    assert TARGET.load_assessment(file) == found


def test_the_best_of_many_useless_models_shows_no_signal():
    rng, (_, values) = np.random.default_rng(1), simulated(60)
    choice = choice_among(TARGET, rng.normal(50, 2, (100, 60, 1)), values, np.arange(60))
    assert TARGET.assess(choice, Decision(), 1, {}).corrected.value < 0.02 < choice.naive


def test_the_interval_counts_patients_and_holds_none_of_their_errors():
    errors, zeros = np.arange(1.0, 20) + 0.123, np.zeros(519)
    assert reach_and_spread(errors[None], zeros[:19], np.arange(19), 0.9)[0] == 19  # the 18th, rounded up
    copies = np.append(np.zeros(500, int), np.arange(19))  # the easiest patient is measured again and again
    assert reach_and_spread(errors[None, copies], zeros, copies, 0.9)[0] == 19
    with pytest.raises(InputError, match="takes 99 patients"):
        reach_and_spread(errors[None], zeros[:19], np.arange(19), 0.99)


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (1, 6), (0.5, 20)])
def test_recalibration_changes_what_the_outcomes_show_and_no_more(slope, shift):
    scores, values = simulated()
    values = values + (slope - 1) * scores[:, 0] + shift
    found = TARGET.recalibrator().from_outcomes(RULE, {}, observed(scores, values), Decision(), 0)
    assert (bool(found.changes), found.adjustment.slope == 1) == (bool(shift), slope == 1)
    assert found.adjustment.apply(scores) == pytest.approx(slope * scores + shift, abs=2.5)
    assert (found.gains["r2"].low > 0) == bool(shift)
    assert found.metrics["coverage"] == pytest.approx(0.9, abs=0.04)


def test_a_worse_version_loses_when_paired_and_a_recalibration_is_the_same_model():
    (scores, values), patients = simulated(80), np.arange(80)
    changes, is_one_model = TARGET.paired([RULE, RULE], [scores + 10, scores], values, patients)
    assert changes["r2"].value == pytest.approx(r2_score(values, scores + 10) - r2_score(values, scores))
    assert changes["r2"].high < 0
    assert is_one_model
    assert not TARGET.rank_alike(scores, scores[::-1])


def test_many_outcomes_in_use_get_the_width_of_all_of_them():
    scores, values = simulated(8000)
    found = Number.of(RULE).in_use(RULE, scores, values, np.arange(8000), False).figures
    assert found["bias_high"] - found["bias_low"] == pytest.approx(2 * 1.96 * 5 / 8000**0.5, rel=0.2)


def test_the_alarm_gathers_evidence_only_for_what_is_wrong():
    scores, values = simulated(20_000)
    assert all(np.exp(each).mean() < 1.02 for each in RULE.departures(scores, values.tolist()).values())
    rising = [
        name for name, each in RULE.departures(scores, (values + 3).tolist()).items() if each.mean() > 0
    ]
    assert rising == ["the outcomes are higher than predicted"]
