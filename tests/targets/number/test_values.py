import numpy as np
import pytest

from aliquot.targets.number.target import Number
from aliquot_scorer.errors import InputError
from tests.targets.outcomes import read

VALUES = np.arange(30) * 1.25 + 0.5
CELLS = list(map(str, VALUES))


@pytest.mark.parametrize(
    ("form", "unit"),
    [("{}", ""), ("{} mg/dL", "mg/dL"), ("{}%", "%"), ("{} mL/min/1.73 m2", "mL/min/1.73 m2")],
)
@pytest.mark.parametrize(("mark", "separator"), [(".", ","), (",", ";")])
def test_units_and_decimal_commas_give_the_clean_result(tmp_path, form, unit, mark, separator):
    cells = [form.format(cell.replace(".", mark)) for cell in CELLS]
    target, found = read(Number, tmp_path, [*cells, "", "pending", "NA"], separator=separator)
    assert found.labels[:30].tolist() == VALUES.tolist()
    assert (target.unit, set(found.reasons)) == (unit, {30, 31, 32})
    assert np.bincount(target.strata(VALUES)).tolist() == [10, 10, 10]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*CELLS, "<0.01"], "only a limit.*censored_as_limit"),
        ([*CELLS, "12x"], "'12x' is not a number"),
        ([*CELLS, "-99"], "code for an unknown"),
        ([*CELLS, "999"], "code for an unknown"),
        ([*CELLS, "2e12"], "beyond the limit"),
        ([*(f"{cell} mg" for cell in CELLS), "3 g"], "not in mg"),
        (["7"] * 30, "every outcome is 7"),
        (["0", "1"] * 15, "only two values"),
        (["0"] * 30 + ["1", "2"], "too few patients differ"),
        (["low", "high"] * 15, "`classes` or `ordered`"),
        (["NA"] * 30, "no row has a value"),
    ],
)
def test_a_bad_outcome_gets_its_cause(tmp_path, cells, cause):
    with pytest.raises(InputError, match=cause):
        read(Number, tmp_path, cells)


def test_a_limit_is_a_value_only_on_request(tmp_path):
    _, found = read(Number, tmp_path, [f"{cell} mg" for cell in (*CELLS, "< 0.01")], censored_as_limit=True)
    assert found.labels[-1] == 0.01
    assert "biases" in found.notes[-1]


def test_many_zeros_are_a_stratum(tmp_path):
    target, found = read(Number, tmp_path, ["0"] * 90 + CELLS[:12])
    assert np.bincount(target.strata(found.labels)).tolist() == [90, 12]


def test_an_external_cohort_may_be_tiny_but_not_in_another_unit(tmp_path):
    known = Number("outcome", "mg", (5.0,))
    assert read(Number, tmp_path, ["4 mg", "4"], known)[1].labels.tolist() == [4, 4]
    with pytest.raises(InputError, match="not in mg"):
        read(Number, tmp_path, ["4 g", "5 g"], known)
    assert known.labels_of(["4 mg", "4,5", 3, "4 g", "high", None])[1].tolist() == [True] * 3 + [False] * 3


def test_only_many_numbers_get_a_proposal():
    assert "--target number" in Number.proposal(CELLS)
    assert Number.proposal(["0", "1", "2"] * 10) is None
