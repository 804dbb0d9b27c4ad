import msgspec
import numpy as np
import pytest

from aliquot_scorer.errors import InputError
from tests.sheets import cohort_of, features_of, said, sheet, view_of

ROWS = range(40)
NO_FEATURES = {
    "visit": [f"2024-01-{n % 3 + 10}" for n in ROWS],
    "taken": [20240110 + n % 9 for n in ROWS],
    "date of birth": [25000 + n * 37 for n in ROWS],
    "who": [f"Name {chr(65 + n % 26)}{n}" for n in ROWS],
    "aside": ["lives alone", "sister of Ann", *[""] * 38],
    "last_name": np.resize(["Ann", "Bell", "Cole"], 40),
    "order": list(ROWS),
    "ticket": [f"{n * 97:06}" for n in ROWS],
    "hospital number": [n * n * 7 + 1000 for n in ROWS],
    "constant": [1] * 40,
}


def test_dates_identifiers_and_notes_are_named_and_reach_no_bundle(tmp_path):
    cohort = cohort_of(tmp_path, sheet(**NO_FEATURES))
    assert features_of(cohort) == ["x", "y"]
    assert all(repr(name) in said(cohort) for name in NO_FEATURES)
    assert b"Ann" not in msgspec.json.encode(view_of(cohort).preparation)


def test_keep_overrules_the_look_of_an_identifier(tmp_path):
    assert "order" in features_of(cohort_of(tmp_path, sheet(order=ROWS), keep="order"))


@pytest.mark.parametrize("cell", ["1.2.3", "<0.01", "Yse", "inf"])
def test_one_bad_cell_neither_makes_categories_nor_a_gap(tmp_path, cell):
    with pytest.raises(InputError, match=f"row 7, column 'TSH': {cell!r}"):
        cohort_of(tmp_path, sheet(TSH=[cell if n == 5 else n % 3 for n in ROWS]))


@pytest.mark.parametrize("cell", ["[Not Available]", "#NULL!"])
def test_an_exports_mark_for_a_missing_value_is_a_gap(tmp_path, cell):
    matrix = view_of(cohort_of(tmp_path, sheet(TSH=[cell if n == 5 else n % 3 for n in ROWS]))).matrix
    assert np.flatnonzero(np.isnan(matrix[:, 2])).tolist() == [5]


def test_mostly_censored_values_and_units_are_no_categories(tmp_path):
    censored = sheet(TSH=["<0.01" if n > 4 else n + 0.5 for n in ROWS])
    for frame in (censored, sheet(TSH=[f"{n % 15} mU/L" for n in ROWS])):
        with pytest.raises(InputError, match="column 'TSH'"):
            cohort_of(tmp_path, frame)
    assert view_of(cohort_of(tmp_path, censored, censored_as_limit=True)).matrix[4:6, 2].tolist() == [
        4.5,
        0.01,
    ]


def test_levels_are_merged_by_case_unless_the_column_is_declared(tmp_path):
    frame = sheet(gene=np.resize(["AA", "AA", "Aa", "bb", "NA"], 40), stage=np.resize(["10", "2", "4a"], 40))
    cohort = cohort_of(tmp_path, frame, categorical="stage")
    assert [item.levels for item in view_of(cohort).preparation.inputs[2:]] == [
        ("AA", "bb"),
        ("2", "4a", "10"),
    ]
    assert "'Aa' is read as 'AA'" in said(cohort)
    declared = view_of(cohort_of(tmp_path, frame, categorical=["stage", "gene"]))
    np.testing.assert_equal(declared.matrix[:5, 2], [0, 0, 1, 2, np.nan])


def test_slips_and_stand_ins_are_pointed_out(tmp_path):
    frame = sheet(
        smoker=["Yse", *np.resize(["Yes", "Yes", "No"], 39)], age=[-999, *np.resize([50, 60, 70], 39)]
    )
    message = said(cohort_of(tmp_path, frame))
    assert "row 2, column 'smoker': 'Yse' may be a slip" in message and "'age' holds -999" in message


def test_a_site_that_may_be_a_place_in_the_body_stays_a_feature_and_is_pointed_out(tmp_path):
    cohort = cohort_of(tmp_path, sheet(Site=np.resize(["UM", "IU", "UK"], 40)))
    assert "Site" in features_of(cohort)
    assert "set `data.site`" in said(cohort)
