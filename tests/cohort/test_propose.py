import re

import numpy as np
import pandas as pd
import pytest

from aliquot.cohort.propose import propose
from aliquot.cohort.summary import summary
from aliquot.scaffold.demos import auto
from aliquot.study.settings import Settings
from aliquot_scorer.errors import InputError
from tests.sheets import cohort_of, sheet

ROWS = range(60)
RNG = np.random.default_rng(0)


def settings_for(path, label, **data):
    return Settings(data={"path": str(path), "label": label, **data})


def proposed(folder, columns, label="diagnosis", given=None):
    frame = sheet(60, **columns)
    frame[[*columns, "diagnosis", "x", "y"]].to_csv(folder / "data.csv", index=False)
    return {
        key: proposal.value
        for key, proposal in propose(settings_for(folder / "data.csv", label), given).items()
    }


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": [n // 2 for n in ROWS], "site": [n % 3 for n in ROWS]}, {"patient": "id"}),
        (
            {"Sample ID": list(ROWS), "Subject": [n // 3 for n in ROWS]},
            {"id": "Sample ID", "patient": "Subject"},
        ),
        ({"Kennung": [f"K{n // 2}" for n in ROWS]}, {"patient": "Kennung"}),
        ({"tube": [f"{'case' if n % 2 else 'ctrl'}_{n}" for n in ROWS]}, {"id": "tube"}),
        ({"center_id": [n % 10 for n in ROWS]}, {"site": "center_id"}),
        (
            {
                "site": ["lobe", "isthmus"] * 30,
                "PT": [10 + n % 9 for n in ROWS],
                "Number": [n % 9 for n in ROWS],
            },
            {},
        ),
    ],
)
def test_columns(tmp_path, columns, expected):
    assert proposed(tmp_path, columns) == {"kind": "table", **expected}


@pytest.mark.parametrize(
    ("column", "form"), [("MouseID", "J{}_{}"), ("sample", "S{}-rep{}"), ("file", "raw/P{}_{}.txt")]
)
def test_the_proposed_pattern_takes_out_the_patient(tmp_path, column, form):
    names = [form.format(n // 3, n % 3 + 1) for n in ROWS]
    found = proposed(tmp_path, {column: names})
    assert found["patient"] == column
    assert len({re.search(found["patient_pattern"], name)[1] for name in names}) == 20


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({str(400 + 2 * n): RNG.random(60) for n in range(60)}, "spectra"),
        ({str(n): RNG.random(60) for n in range(60)}, "table"),
        ({f"m{n}": RNG.lognormal(12, 1, 60) for n in range(110)}, "omics"),
        ({f"P{10000 + n}": RNG.normal(20, 1, 60) for n in range(30)}, "omics"),
        ({"file": [f"{n}.PNG" for n in ROWS]}, "tiles"),
        ({"file": [f"{n}.spc" for n in ROWS]}, "spectra"),
    ],
)
def test_kinds(tmp_path, columns, kind):
    assert proposed(tmp_path, columns)["kind"] == kind


def test_the_users_choice_wins(tmp_path):
    columns = {"id": [n // 2 for n in ROWS], "family": [n // 6 for n in ROWS]}
    assert proposed(tmp_path, columns, given={"patient": "family", "kind": "omics"}) == {}


def test_a_wrong_label_lists_the_columns(tmp_path):
    with pytest.raises(InputError, match=r"Did you mean 'diagnosis'\? Its columns are 'diagnosis', 'x', 'y'"):
        proposed(tmp_path, {}, label="diagnose")


def test_the_demo_is_the_breast_cancer_table(tmp_path):
    data = {key.removeprefix("data."): value for key, value in auto.write(tmp_path / "data").items()}
    told = summary(cohort_of(tmp_path, **data))
    assert (told["classes"], told["features"]) == ({"benign": 357, "malignant": 212}, 30)


@pytest.mark.parametrize(
    ("names", "kind"), [(range(400, 520, 2), "spectra"), ([f"G{n}" for n in ROWS], "omics")]
)
@pytest.mark.parametrize("turn", [pd.DataFrame.copy, pd.DataFrame.transpose])
def test_kinds_beside_a_sample_sheet(tmp_path, names, kind, turn):
    turn(pd.DataFrame(np.ones((60, 4)), index=names, columns=list("abcd"))).to_csv(tmp_path / "matrix.csv")
    sheet(4, sample=list("abcd")).to_csv(tmp_path / "sheet.csv", index=False)
    assert (
        propose(settings_for(tmp_path / "matrix.csv", "diagnosis", samples=str(tmp_path / "sheet.csv")))[
            "kind"
        ].value
        == kind
    )
