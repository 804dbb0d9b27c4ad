import numpy as np
import pytest
from scipy.stats import somersd

from aliquot.cohort.outcome_order import OutcomeOrder
from aliquot_scorer.errors import InputError
from tests.outcomes import SETTINGS, outcome_table
from tests.sheets import cohort_of, said


def read(folder, target, extra=lambda frame: {}, **data):
    frame = outcome_table(target)
    return cohort_of(folder, frame.assign(**extra(frame)), patient="patient", **SETTINGS[target], **data)


@pytest.mark.parametrize("target", SETTINGS)
def test_honest_columns_raise_nothing_and_the_outcome_is_no_feature(tmp_path, target):
    cohort = read(tmp_path, target)
    assert not said(cohort, urgent=True)
    assert set(cohort.views["table"].preparation.columns().names) == {"site", "sex", "a", "b"}


@pytest.mark.parametrize(
    ("target", "leak"),
    [
        ("number", lambda frame: -np.log(frame.dose)),
        ("number", lambda frame: np.where(frame.dose > 47, "much", "little")),
        ("ordered", lambda frame: 1 * (frame.grade == "G3")),
        ("time", lambda frame: (frame.days / 30.4).round()),
        ("time", lambda frame: np.where(frame.died, "dead", "alive")),
    ],
)
def test_a_column_that_gives_the_outcome_away_stops_the_run_until_it_is_named(tmp_path, target, leak):
    with pytest.raises(InputError, match="can be read off 'leak'"):
        read(tmp_path, target, lambda frame: {"leak": leak(frame)})
    read(tmp_path, target, lambda frame: {"leak": leak(frame)}, keep="leak")


def test_one_that_nearly_does_is_a_serious_warning(tmp_path):
    wobble = np.resize([-1.0, 0.0, 1.0], 60)
    assert "'part' (C 0.9" in said(
        read(tmp_path, "number", lambda frame: {"part": frame.dose + wobble}), urgent=True
    )
    cohort = read(tmp_path, "time", lambda frame: {"autopsy": frame.a.where(frame.died == 1)})
    assert "whether 'autopsy' is empty" in said(cohort, urgent=True)


def test_the_concordance_is_somers_d(tmp_path):
    cohort, values = read(tmp_path, "number"), outcome_table("number").b.round().to_numpy()
    expected = (1 + abs(somersd(cohort.labels, values).statistic)) / 2
    assert OutcomeOrder.of(cohort).by(values, is_category=False) == (pytest.approx(expected), False)
