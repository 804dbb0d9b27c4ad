"""One small cohort, written as each program writes it."""

import numpy as np
import pandas as pd
import pytest

from aliquot_scorer.errors import InputError
from aliquot_scorer.io import limits
from aliquot_scorer.kinds.omics.readers.export import Known
from aliquot_scorer.kinds.omics.readers.formats import open_export
from tests.omics_files import (
    ACCESSIONS,
    GENES,
    LABELS,
    RUNS,
    VALUES,
    WRITERS,
    long_frame,
    matrix_of,
    olink_frame,
    written,
)


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_cohorts_values_and_nothing_else(tmp_path, name):
    matrix = matrix_of(written(tmp_path, name))
    assert (matrix.runs, matrix.analytes) == (RUNS, WRITERS[name].analytes)
    np.testing.assert_equal(matrix.values, VALUES)


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith((".xlsx", ".parquet"))])
def test_a_file_that_was_cut_short_in_a_row_is_refused(tmp_path, name):
    path = written(tmp_path, name)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:-5], lines[-5][:9]]))
    with pytest.raises(InputError, match=name):
        matrix_of(path)


def saved(folder, frame):
    frame.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


@pytest.mark.parametrize("seed", range(5))
def test_a_long_table_in_any_order_and_with_rows_missing_equals_pandas_pivot(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = long_frame().assign(age=lambda rows: rows["sample"].str[1:].astype(int) + 40.5)
    frame = frame.sample(frac=0.8, random_state=seed)[rng.permutation(frame.columns)]
    matrix = matrix_of(saved(tmp_path, frame))
    expected = frame.pivot(index="sample", columns="protein", values="value")
    np.testing.assert_equal(matrix.values, expected.loc[matrix.runs, matrix.analytes].to_numpy())
    assert matrix.described["group"] == [LABELS[RUNS.index(run)] for run in matrix.runs]


def test_a_long_table_of_several_blocks_equals_pandas_pivot(tmp_path):
    index = pd.MultiIndex.from_product([[f"g{n}" for n in range(300)], [f"s{n}" for n in range(250)]])
    series = pd.Series(np.random.default_rng(0).random(len(index)).round(4), index)
    matrix = matrix_of(saved(tmp_path, series.rename_axis(["gene", "sample"]).reset_index(name="tpm")))
    np.testing.assert_equal(matrix.values.T.ravel(), series.to_numpy())


@pytest.mark.parametrize(
    "known", [{"label": "group"}, {"samples": set(map(str.lower, RUNS))}, {"analytes": {"p10001", "p10002"}}]
)
def test_a_long_table_in_another_language_is_known_by_its_shape(tmp_path, known):
    frame = long_frame().rename(columns={"sample": "Näyte", "protein": "Aine", "value": "Arvo"})
    matrix = matrix_of(saved(tmp_path, frame), **known)
    assert (matrix.runs, matrix.analytes) == (RUNS, ACCESSIONS)


def test_a_single_sample_can_be_scored_from_a_long_table(tmp_path):
    matrix = matrix_of(saved(tmp_path, long_frame()[: len(GENES)]))
    np.testing.assert_equal(matrix.values, VALUES[:1])


def test_visits_of_one_patient_are_samples_of_their_own(tmp_path):
    frame = long_frame().rename(columns={"sample": "patient"})
    later = frame.assign(visit=2, value=frame["value"] + 1)
    matrix = matrix_of(saved(tmp_path, pd.concat([frame.assign(visit=1), later])))
    np.testing.assert_allclose(matrix.values, np.vstack([VALUES, VALUES + 1]))
    assert matrix.described["patient"] == RUNS * 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: pd.concat([rows, rows[:1].assign(value=7)]), "'S01' has 'P10000' more than once"),
        (lambda rows: rows.assign(group=["case", *["control"] * (len(rows) - 1)]), "both 'case' and"),
        (lambda rows: rows.assign(area=rows["value"] * 2), "prepare.omics.quantity"),
        (lambda rows: rows.assign(sample=["", *rows["sample"][1:]]), "row 2.*no name"),
    ],
)
def test_a_long_table_with_two_readings_is_refused(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        matrix_of(saved(tmp_path, change(long_frame())), label="group", columns=["group"])


def test_the_study_names_the_value_among_several(tmp_path):
    frame = long_frame()
    matrix = matrix_of(saved(tmp_path, frame.assign(area=frame["value"] * 2)), quantity="area")
    np.testing.assert_allclose(matrix.values, VALUES * 2)


@pytest.mark.parametrize(
    "columns",
    [
        {"visit": [f"V{n}" for n in range(10)] * 12, "psa": "random"},
        {"organ": [f"organ {n}" for n in range(10)] * 12, "size": "random", "weight": "random"},
        {"marker": ["positive", "negative"] * 60, "size": "random", "weight": "random"},
        {"gene": np.repeat(GENES[:4], 30), "level": "random"},
    ],
)
def test_a_clinical_table_with_repeated_patients_is_no_long_table(tmp_path, columns):
    rng = np.random.default_rng(0)
    columns = {name: rng.random(120) if isinstance(each, str) else each for name, each in columns.items()}
    frame = pd.DataFrame({"patient": np.repeat(RUNS, 10), "group": np.repeat(LABELS, 10), **columns})
    assert open_export(saved(tmp_path, frame), "a", Known("group", ["group"]))[1] is None


def test_olinks_patients_may_be_called_controls(tmp_path):
    frame = olink_frame().drop(columns=["SampleType", "AssayType"]).replace({"S01": "Control 1"})
    matrix = matrix_of(saved(tmp_path, frame))
    assert (matrix.runs, matrix.titles, matrix.is_logged) == (["Control 1", *RUNS[1:]], GENES, True)


@pytest.mark.parametrize(
    ("column", "runs"),
    [
        ("Abundance: F{}: Sample, tumour", ["F1", "F2"]),
        ("Abundances (Normalized): F1: 12{}N, Control", ["F1 121N", "F1 122N"]),
        ("Abundances..Normalized...F{}..Sample", ["F1", "F2"]),
    ],
)
def test_discoverers_runs_are_its_files_and_channels(tmp_path, column, runs):
    others = {
        "Abundance Ratio: (a) / (b)": 9,
        "Abundances (Grouped): a": 9,
        "Abundances Count: F1: Sample": 9,
    }
    frame = pd.DataFrame({"Accession": ["P1"], **others, column.format(1): 1, column.format(2): 2})
    matrix = matrix_of(saved(tmp_path, frame))
    assert (matrix.runs, matrix.values.tolist()) == (runs, [[1], [2]])


def test_annotations_are_no_runs_but_a_failed_run_is_one(tmp_path):
    notes = {"Description": "", "Mol. weight [kDa]": 5.5, "row m/z": 101.1, "Q-value": 0.001}
    frame = pd.DataFrame({"feature": GENES, **notes, "a": VALUES[0], "failed": np.nan})
    assert matrix_of(saved(tmp_path, frame)).runs == ["a", "failed"]


def test_geos_characteristics_go_by_their_tags_not_their_rows(tmp_path):
    matrix = matrix_of(written(tmp_path, "series_matrix.txt"))
    assert (matrix.described["group"], set(matrix.described["age"])) == (LABELS, {"50"})


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_obeys_the_limit_on_cells(tmp_path, monkeypatch, name):
    path = written(tmp_path, name)
    monkeypatch.setattr(limits, "TABLE_CELLS", 100)
    with pytest.raises(InputError, match="limit is 100 cells"):
        matrix_of(path)
