import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer.io.csv_output import write_csv


def written(*cells):
    write_csv(text := io.StringIO(newline=""), cells, [cells])
    header, row = csv.reader(io.StringIO(text.getvalue(), newline=""))
    assert header == row
    return row


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@A1", " =1", "\t1", "\n=1"])
def test_a_formula_becomes_text(text):
    assert written(text) == ["'" + text]


@pytest.mark.parametrize("text", ["007", "COV-", "-", "++", "-1.5e3", 'a,"b"', "é"])
def test_other_text_is_unchanged(text):
    assert written(text) == [text]


def test_numbers_keep_every_digit_and_gaps_are_empty(tmp_path):
    write_csv(tmp_path / "a.csv", ["é", "b", "c", "d"], [[-0.1 - 0.2, np.float64(0.5), None, np.nan]])
    assert (tmp_path / "a.csv").read_bytes() == "é,b,c,d\n-0.30000000000000004,0.5,,\n".encode()


@given(st.text('=@a,"\r\n\t ', max_size=6))
def test_no_text_breaks_out_of_its_cell(text):
    cell, _ = written(text, "x")
    assert not cell.lstrip().startswith(("=", "@"))
