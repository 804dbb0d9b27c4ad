import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation

PREPARATION = TablePreparation(
    (Input("age"), Input("smoker", ("No", "Yes")), Input("grade", ("1", "2"))), "case"
)
SAMPLE = {"age": 61.5, "smoker": "Yes", "grade": "1"}
JSON = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.floats())


@pytest.mark.parametrize(
    "sample",
    [SAMPLE, {" AGE": "61,5", "Smoker": " yes", "grade": 1.0, "unused": [1]}],
    ids=["plain", "loose"],
)
def test_json_and_files_give_the_same_numbers_and_ids(tmp_path, sample):
    samples = [{**sample, "case": "007"}, dict.fromkeys(sample)]
    pd.DataFrame(samples).assign(note="x").iloc[:, ::-1].to_csv(tmp_path / "a.csv", index=False)
    batches = PREPARATION.from_samples(samples), *PREPARATION.from_file(tmp_path / "a.csv", "a.csv")
    for batch, second in zip(batches, ["row 2", "row 3"], strict=True):
        np.testing.assert_equal(batch.matrix, [[61.5, 1, 0], [np.nan] * 3])
        assert (batch.ids, batch.unfamiliar) == (["007", second], {})


def test_an_absent_input_is_an_error_unless_the_model_does_not_use_it():
    with pytest.raises(InputError, match="Sample 2 lacks the model's inputs 'smoker', 'grade'"):
        PREPARATION.from_samples([SAMPLE, {"age": 1}])
    assert PREPARATION.narrowed(np.array([0])).from_samples([{"age": 1}]).matrix.tolist() == [[1]]


def test_an_unknown_code_is_a_gap_and_a_doubt():
    batch = PREPARATION.from_samples([SAMPLE, {**SAMPLE, "smoker": "former"}])
    assert (
        np.isnan(batch.matrix[1, 1]) and list(batch.unfamiliar) == [1] and "'former'" in batch.unfamiliar[1]
    )


@pytest.mark.parametrize("value", [True, "<5", float("inf"), 10**400, [1], "1,234"])
def test_what_is_no_number_is_refused(value):
    with pytest.raises(InputError, match="Sample 1, 'age'"):
        PREPARATION.from_samples([{**SAMPLE, "age": value}])


def test_censored_values_can_be_read_as_their_limit():
    preparation = TablePreparation((Input("TSH"),), censored_as_limit=True)
    assert preparation.from_samples([{"TSH": "<0.01"}, {"TSH": "≥ 100"}]).matrix.tolist() == [[0.01], [100]]


@given(st.sampled_from([*SAMPLE, "id"]), JSON)
def test_any_json_value_gives_a_finite_row_or_a_message(name, value):
    try:
        batch = PREPARATION.from_samples([{**SAMPLE, name: value}])
    except InputError as error:
        assert name in str(error)
    else:
        assert batch.matrix.shape == (1, 3) and not np.isinf(batch.matrix).any()
