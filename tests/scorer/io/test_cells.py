import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aliquot_scorer.io.cells import is_date, is_gap, key, parse_number, parse_numbers, why_not_a_number

FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(FLOATS, min_size=1), st.sampled_from(".,"))
def test_any_float_comes_back_exactly(numbers, mark):
    assert parse_numbers([repr(number).replace(".", mark) for number in numbers], mark).tolist() == numbers


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"])
)
def test_thousands_are_read_in_each_convention(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert parse_numbers(cells).tolist() == [cent / 100 for cent in cents]


@settings(max_examples=500)
@given(st.text("0123456789+-eE.,naif_ ", max_size=6), st.sampled_from(["", ".", ","]))
def test_the_quick_way_reads_what_the_careful_way_reads(cell, mark):
    np.testing.assert_equal(parse_numbers([cell], mark)[0], parse_number(cell, mark))


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "?", "#N/A", "NaN", "Filtered", "-"])
def test_gaps(cell):
    assert math.isnan(parse_numbers(["1.5", cell])[1])


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("309_1", "not a number"),
        ("1.2.3", "not a number"),
        ("10²", "not a number"),
        ("<0.01", "censored"),
        ("-inf", "infinite"),
        ("1e999", "infinite"),
        ("2024-01-31", "a date"),
        ("3,643", "could mean 3.643 or 3643"),
    ],
)
def test_what_is_no_number_is_marked_and_explained(cell, cause):
    assert np.isinf(parse_numbers(["3.811", cell], ".")).tolist() == [False, True]
    assert cause in why_not_a_number(cell)


def test_neighbours_settle_an_ambiguous_mark():
    assert parse_numbers(["1,234", "0,5"]).tolist() == [1.234, 0.5]
    assert parse_numbers(["1,234", "950"], ".").tolist() == [1234, 950]
    assert np.isinf(parse_numbers(["1,234", "950"])[0])


def test_names_ignore_case_spaces_and_composition_but_not_signs():
    assert key(" Re\u0301gion\xa0 A") == key("région a")
    assert key("COV+") != key("COV-")
    assert not is_gap("None") and not is_gap("-")


def test_dates():
    assert all(
        map(is_date, ["2024-01-31", "31.01.2024", "1/2/24", "3 May 2020", "2024-01-31T10:00:00Z", "9:30"])
    )
    assert all(map(is_date, ["05JAN2024", "05JAN2024:10:30:00", "03/2024", "2024-Jan-05", "3rd May 2020"]))
    assert not any(map(is_date, ["1.2.3", "10-14", "Marker 1", "T1a", "120/80"]))
