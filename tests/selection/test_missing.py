import numpy as np
import pytest

from aliquot.estimators.notes import FitNote
from aliquot.selection.missing import MissingFilter

LABELS = np.arange(20) >= 10


def missing_in_the_first(*counts):
    return np.where(np.arange(20)[:, None] < counts, np.nan, 1.0)


def test_the_rate_itself_is_too_much():
    kept = MissingFilter(0.35).fit(missing_in_the_first(0, 6, 7, 20), LABELS).get_support()
    assert kept.tolist() == [True, True, False, False]


def test_a_protein_of_one_class_survives_only_per_class():
    matrix = missing_in_the_first(0, 10, 15)
    assert MissingFilter().fit(matrix, LABELS).get_support().tolist() == [True, False, False]
    assert MissingFilter(per_class=True).fit(matrix, LABELS).get_support().tolist() == [True, True, False]


def test_it_never_keeps_nothing():
    with pytest.warns(FitNote, match="more complete half"):
        kept = MissingFilter().fit(missing_in_the_first(18, 12, 20, 10), LABELS).get_support()
    assert kept.tolist() == [False, True, False, True]


def test_a_percentage_is_refused():
    with pytest.raises(ValueError, match="rate == 35"):
        MissingFilter(35).fit(missing_in_the_first(0), LABELS)
