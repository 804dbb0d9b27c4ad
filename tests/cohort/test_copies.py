import numpy as np
import pandas as pd
import pytest

from aliquot_scorer.errors import InputError
from tests.sheets import cohort_of, said, sheet


def with_copies(count):
    frame = sheet(100).join(pd.DataFrame(np.random.default_rng(1).normal(size=(100, 8))))
    return pd.concat([frame, frame[:count]])


def test_a_few_copies_are_named_and_many_stop_the_run(tmp_path):
    assert "such as 'row 102' and 'row 2'" in said(cohort_of(tmp_path, with_copies(4)), urgent=True)
    with pytest.raises(InputError, match="30 samples have the same values"):
        cohort_of(tmp_path, with_copies(30))


def test_even_one_copy_is_for_the_first_screen(tmp_path):
    (finding,) = [
        each for each in cohort_of(tmp_path, with_copies(1)).findings if "same values" in each.message
    ]
    assert finding.notable and not finding.urgent


def test_copies_within_a_patient_do_no_harm(tmp_path):
    frame = with_copies(30)
    assert "same values" not in said(cohort_of(tmp_path, frame.assign(who=frame.index), patient="who"))


def test_equal_rows_of_a_few_codes_are_chance(tmp_path):
    assert "can be chance" in said(cohort_of(tmp_path, sheet(100).round(0)))
