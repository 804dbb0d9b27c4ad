"""`data.where` gives the cohort that a file of the wanted rows alone would."""

import numpy as np
import pytest

from aliquot.cohort.build import read_cohort, read_external
from aliquot.cohort.propose import propose
from aliquot.cohort.summary import summary
from aliquot.study.params import parse
from aliquot_scorer.errors import InputError
from tests.cohorts import study_at
from tests.studies import clinic

ROLES = {"label": "diagnosis", "positive": ["malignant"], "patient": "patient"}
REASON = "'out' does not meet `data.where`"


def study(root, table, where="{}", **data):
    table.to_csv(root / "table.csv", index=False)
    return study_at(root, data={"path": "table.csv", **ROLES, "where": parse(where, "where"), **data})


def marked(wanted, others, table=None):
    table = clinic() if table is None else table
    return table.assign(out=[*np.resize(others, 20), *np.resize(wanted, len(table) - 20)])


@pytest.mark.parametrize(
    ("where", "wanted", "others"),
    [
        ("out: No", ["No", " no", "NO "], ["Yes", ""]),
        ("OUT: yes", ["Yes"], ["No"]),
        ("out: 1.0", ["1", "1.00"], ["10", "x"]),
        ("out: false", ["FALSE"], ["TRUE"]),
        ("out: null", ["", "NA"], ["haemolysed"]),
        ("out: [II, III, null]", ["II", "iii", ""], ["I"]),
        ("out: 2021-03-04", ["2021-03-04"], ["2021-03-05"]),
        ("out: '> 1 or True'", ["> 1 or True"], ["2"]),
    ],
)
def test_rows_are_kept_by_value_and_the_others_counted(tmp_path, where, wanted, others):
    alone = read_cohort(study(tmp_path, clinic()[20:]))
    cohort = read_cohort(study(tmp_path, marked(wanted, others), where))

    assert cohort.patients.tolist() == alone.patients.tolist()
    np.testing.assert_array_equal(cohort.views["table"].matrix, alone.views["table"].matrix)
    assert list(summary(cohort)["dropped_reasons"].values()) == [20]


def test_unwanted_rows_add_no_class_and_repeat_no_id(tmp_path):
    table = marked(["No"], ["Yes"]).assign(sample=[f"S{each % 100}" for each in range(120)])
    table.loc[:19, "diagnosis"] = "pooled control"
    cohort = read_cohort(study(tmp_path, table, "out: No", id="sample", positive=[]))

    assert len(cohort.classes) == 2
    assert cohort.left_out == {REASON: 20}


def test_init_judges_the_wanted_rows_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = marked(["No"], ["Yes"]).drop(columns="patient")
    table["sample_id"] = [f"S{each % 100:03}" for each in range(120)]

    assert propose(study(tmp_path, table, "out: No", patient=None).settings)["id"].value == "sample_id"


def test_the_column_is_a_feature_only_if_it_is_kept(tmp_path):
    def names(**data):
        cohort = read_cohort(study(tmp_path, marked(["a", "b"], ["c"]), "out: [a, b]", **data))
        return cohort.views["table"].preparation.columns().names

    assert "out" not in names()
    assert "out" in names(keep=["out"])


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("outt: No", "no column 'outt', which `data.where` names"),
        ("out: [No, Noo]", "no row has 'Noo' in the column 'out'"),
        ("out: null", "no row has a gap"),
        ("out: []", "data.where.out cannot be"),
        ("{out: No, again: Yes}", "no row meets"),
        ("code: [c1, c2]", "picks single patients"),
    ],
)
def test_faults_are_named(tmp_path, where, message):
    table = marked(["No"], ["Yes"]).assign(
        again=lambda table: table["out"], code=[f"c{each}" for each in range(120)]
    )
    with pytest.raises(InputError, match=message):
        read_cohort(study(tmp_path, table, where))


def test_added_files_and_external_cohorts_follow_it(tmp_path):
    table = clinic(120)
    first, later, other = (marked(["No"], ["Yes"], table[start : start + 80]) for start in (0, 80, 160))
    later.to_csv(tmp_path / "later.csv", index=False)
    other.to_csv(tmp_path / "other.csv", index=False)
    other.drop(columns="out").to_csv(tmp_path / "plain.csv", index=False)
    external = {"other": "other.csv", "plain": "plain.csv"}
    folder = study(tmp_path, first, "out: No", added=["later.csv"], external=external)
    cohort = read_cohort(folder)
    preparation = cohort.views["table"].preparation

    assert cohort.left_out == {REASON: 40}
    assert [len(read_external(folder, name, preparation, cohort.target).ids) for name in external] == [60, 80]
    assert any("plain.csv has no column 'out'" in each.message for each in cohort.findings)
