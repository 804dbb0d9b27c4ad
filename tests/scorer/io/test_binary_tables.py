import datetime
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.allowance import ALLOWANCE, TEXT, Allowance
from aliquot_scorer.io.table import read_table

FRAME = pd.DataFrame(
    {
        "id": [12345678901.0, 12345678902.0, 7.0],
        "tsh": [1.234, np.nan, 0.1 + 0.2],
        "organ": ["Schilddrüse", "", "lung"],
        "seen": [datetime.date(2020, 1, 31)] * 3,
    }
)
WRITERS = {
    "parquet": lambda frame, path: frame.to_parquet(path),
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


def columns_of(path):
    table = read_table(path, "mine")
    return {name: table.text(name) for name in table.header}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_cells_are_those_of_a_csv_file_whatever_the_files_name(tmp_path, write):
    write(FRAME, tmp_path / "upload")
    assert columns_of(tmp_path / "upload") == {
        "id": ["12345678901", "12345678902", "7"],
        "tsh": ["1.234", "", "0.30000000000000004"],
        "organ": ["Schilddrüse", "", "lung"],
        "seen": ["2020-01-31"] * 3,
    }


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_file_that_was_cut_short_is_refused_by_its_formats_name(tmp_path, write):
    write(pd.concat([FRAME] * 300, ignore_index=True), path := tmp_path / "a")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 | 1])
    with pytest.raises(InputError, match=r"mine is not an? (Parquet|SPSS|Stata|SAS).*incomplete"):
        columns_of(path)


@pytest.mark.parametrize(
    ("kind", "library", "extra"), [("parquet", "pyarrow", "parquet"), ("sav", "pyreadstat", "stats")]
)
def test_an_absent_extra_is_named(tmp_path, monkeypatch, kind, library, extra):
    WRITERS[kind](FRAME, tmp_path / "a")
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=rf"serving\[{extra}\]"):
        columns_of(tmp_path / "a")


def test_value_labels_name_categories_and_missing_codes_are_gaps(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 9, 3], "age": [50, 999, -1, 61], "pain": [0, 3, 10, 4]})
    labels = {
        "sex": {1: "male", 2: "female", 9: "Unknown"},
        "age": {-1: "Refused"},
        "pain": {0: "no", 10: "worst"},
    }
    missing = {"sex": [9], "age": [{"lo": 900, "hi": 999}]}
    pyreadstat.write_sav(frame, tmp_path / "a", variable_value_labels=labels, missing_ranges=missing)
    assert columns_of(tmp_path / "a") == {
        "sex": ["male", "female", "", "3"],
        "age": ["50", "", "", "61"],
        "pain": ["0", "3", "10", "4"],
    }


def test_statas_lettered_gaps_are_gaps(tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "tsh": [1.5, "a"]})
    pyreadstat.write_dta(frame, tmp_path / "a", missing_user_values={"tsh": ["a"]})
    assert columns_of(tmp_path / "a")["tsh"] == ["1.5", ""]


@pytest.mark.parametrize("version", [114, 118, None])
def test_short_floats_and_categories_are_read_as_they_were_typed(tmp_path, version):
    frame = pd.DataFrame({"size": np.float32([5.1, 2]), "grade": pd.Categorical(["low", "high"])})
    path = tmp_path / "a"
    frame.to_stata(path, version=version, write_index=False) if version else frame.to_parquet(path)
    assert columns_of(path) == {"size": ["5.1", "2"], "grade": ["low", "high"]}


def test_a_small_parquet_file_that_states_many_rows_is_refused(tmp_path):
    pq.write_table(pa.table({"a": pa.nulls(30_000_000)}), tmp_path / "a")
    with pytest.raises(InputError, match="cells in a file of its size"):
        columns_of(tmp_path / "a")


def test_an_upload_that_states_more_rows_than_its_allowance_is_refused_unread(tmp_path):
    pq.write_table(pa.table({"a": pa.nulls(6_000_000)}), path := tmp_path / "a")
    token = ALLOWANCE.set(allowance := Allowance(path.stat().st_size))
    try:
        with pytest.raises(InputError, match="once unpacked"):
            columns_of(path)
    finally:
        ALLOWANCE.reset(token)
    assert allowance.spent[TEXT] == len("a,")  # the header alone
