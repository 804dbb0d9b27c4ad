import numpy as np
import pytest

from aliquot.cohort.build import read_cohort
from aliquot_scorer.errors import InputError
from tests.cohorts import study_at
from tests.studies import clinic

ROLES = {"path": "table.csv", "label": "diagnosis", "positive": ["malignant"], "patient": "patient"}
NUMBERS = [f"{each},5" for each in range(30)]


def read(root, cells, **data):
    clinic().assign(Risk=np.resize(cells, 120)).to_csv(root / "table.csv", index=False, sep=";", decimal=",")
    return read_cohort(study_at(root, data={**ROLES, "comparators": ["risk"], **data}))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Low", "Low", "low ", "High", "NA"], {"Low", "High", ""}),
        (["1,5", "2", "<0,1", "3", ""], {"1.5", "2.0", "0.1", "3.0", ""}),
        (["<50", ">=50"], {"<50", ">=50"}),
    ],
)
def test_numbers_and_levels_are_read_as_people_write_them(tmp_path, cells, expected):
    assert set(read(tmp_path, cells).comparators[:, 0]) == expected


def test_it_is_a_feature_only_as_a_covariate(tmp_path):
    def names(**data):
        return next(iter(read(tmp_path, NUMBERS, **data).views.values())).preparation.columns().names

    assert "Risk" not in names()
    assert "Risk" in names(covariates=["Risk"])


@pytest.mark.parametrize(
    ("cells", "data", "message"),
    [
        (NUMBERS, {"comparators": ["Rsk"]}, "no column 'Rsk', which `data.comparators` names"),
        (NUMBERS, {"comparators": ["diagnosis"]}, "is the outcome"),
        (NUMBERS, {"comparators": ["risk", "RISK"]}, "twice"),
        ([*NUMBERS, "clotted"], {}, "row 32, column 'Risk'.*clotted"),
        (["Low"], {}, "needs two different values"),
        (["Low", "High", *[""] * 118], {}, "5 patients of each outcome"),
        (["Intermediate", "High"] * 59 + ["Intermedaite", "High"], {}, "looks like a slip"),
    ],
)
def test_faults_are_named(tmp_path, cells, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, cells, **data)
