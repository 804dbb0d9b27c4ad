import numpy as np
import pytest
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE

from aliquot.estimators.notes import FitNote
from aliquot.features.balance import Smote, SmoteEnn
from aliquot_scorer.kinds.base import Columns

LABELS = np.r_[np.zeros(60, int), np.ones(20, int)]
ROWS = np.random.default_rng(0).normal(size=(80, 3)) + LABELS[:, None]


@pytest.mark.parametrize(("ours", "theirs"), [(Smote, SMOTE), (SmoteEnn, SMOTEENN)])
def test_numbers_are_sampled_as_imbalanced_learn_does(ours, theirs):
    sampler = ours(random_state=3)
    rows, labels = sampler.fit_resample(ROWS, LABELS)
    expected_rows, expected_labels = theirs(random_state=3).fit_resample(ROWS, LABELS)

    np.testing.assert_array_equal(rows, expected_rows)
    np.testing.assert_array_equal(labels, expected_labels)
    real = sampler.sample_indices_ >= 0
    np.testing.assert_array_equal(rows[real], ROWS[sampler.sample_indices_[real]])


def test_categories_and_grades_stay_valid():
    rng = np.random.default_rng(1)
    rows = np.column_stack([ROWS[:, 0], rng.integers(0, 15, 80), rng.integers(0, 3, 80) * 0.7])
    columns = Columns(("size", "region", "grade"), np.array([False, True, False]))

    sampled, _ = Smote(random_state=0).fit_resample(rows, LABELS, columns)

    assert len(sampled) == 120
    for column in (1, 2):
        assert set(sampled[:, column]) <= set(rows[:, column])


@pytest.mark.parametrize(
    ("minority", "total", "note"), [(3, 120, "fewer neighbours"), (1, 61, "one training row")]
)
def test_a_tiny_class_is_noted(minority, total, note):
    with pytest.warns(FitNote, match=note):
        rows, _ = Smote(random_state=0).fit_resample(ROWS[: 60 + minority], LABELS[: 60 + minority])
    assert len(rows) == total
