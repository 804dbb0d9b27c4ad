import numpy as np

from aliquot.report.describe import MOST_INPUTS, describe_inputs
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation

GAP = np.nan


def test_measurements_categories_and_gaps():
    preparation = TablePreparation(
        (Input("age"), Input("sex", ("F", "M")), Input("stage", ("I", "II", "III")))
    )
    first = np.array([[10, 0, 0], [20, 1, 1], [30, 1, 1], [40, GAP, 2], [50, 1, 2]])
    second = np.array([[GAP, 0, 0]] * 5)
    table = describe_inputs(preparation, {"ill": first, "well": second}, "", "inputs")
    assert table.header == ["Input", "ill (n = 5)", "well (n = 5)", "Missing"]
    assert table.rows[:3] == [
        ["age", "30 (20 to 40)", "–", "50%"],
        ["sex: M", "3 (75%)", "0 (0%)", "10%"],
        ["stage: I", "1 (20%)", "5 (100%)", "0%"],
    ]


def test_a_wide_table_says_that_it_is_cut():
    preparation = TablePreparation(tuple(Input(f"x{number}") for number in range(1000)))
    table = describe_inputs(preparation, {"all": np.arange(5000.0).reshape(5, 1000)}, "", "inputs")
    assert len(table.rows) == MOST_INPUTS
    assert "of 1,000 inputs" in table.caption
