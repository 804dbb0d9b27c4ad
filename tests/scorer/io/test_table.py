import csv
import io
import os
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer.errors import InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.table import read_table, stream_table

CLEAN = "id,size,group\n007,1.5,COV+\n309_1,,COV-\n8,2.125,COV+\n"
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("2.125", '"2,125"'),
    "title": "Export, of 2024\n\nby the laboratory\n" + CLEAN,
    "title with empty cells": "Export;;\n" + CLEAN.replace(",", ";"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows and columns": "".join(f",{line},,\n,,,,,\n\n" for line in CLEAN.splitlines()),
    "spaces and case": CLEAN.replace(",", " , ").replace("size", "SIZE"),
    "R's row names": "id\tsize\tgroup\n"
    + "".join(f"r,{line}\n" for line in CLEAN.split()[1:]).replace(",", "\t"),
}


def read(folder, text, expect=("size", "group")):
    (folder / "my data.csv").write_text(text, encoding="utf-8", newline="")
    return read_table(folder / "my data.csv", "my data.csv", expect)


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, text):
    table = read(tmp_path, text)
    assert table.text("id") == ["007", "309_1", "8"]
    assert table.text("group") == ["COV+", "COV-", "COV+"]
    assert str(table.numbers([table.position("size")]).ravel().tolist()) == "[1.5, nan, 2.125]"
    assert table.rows.tolist() == [0, 1, 2]


@given(
    st.lists(
        st.lists(st.text('ab1é,;\t" ', min_size=1).map(lambda text: f"x{text}y"), min_size=4, max_size=4),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_csv_writes_comes_back(tmp_path_factory, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([list("abcd"), *rows])
    assert read(tmp_path_factory.mktemp("csv"), text.getvalue()).cells.tolist() == rows


@given(
    st.one_of(st.binary(), st.text('a1,;\t"\n\r .').map(str.encode)),
    st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b"]),
)
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content, magic):
    path = tmp_path_factory.mktemp("bytes") / "a"
    path.write_bytes(magic + content)
    try:
        table = read_table(path, "mine", ["a"])
    except InputError as error:
        assert str(error).startswith("mine")
    else:
        assert table.cells.shape == (len(table.rows), len(table.header))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "9,3", "row 5 has 2 cells.*cut short"),
        (CLEAN + "9,3,5,COV+\n", "row 5 has 4 cells.*quotation marks"),
        (CLEAN.replace("COV-", '"COV-'), "row 3: .*never closed"),
        (CLEAN.replace("group", "size"), "row 1: the header has 'size' more than once"),
        ("id,size,group\n", "no rows of data"),
        ("Title\n\n" + CLEAN.replace("2.125", "2.1.2"), "row 6, column 'size': '2.1.2' is not a number"),
    ],
)
def test_faults_are_named_with_their_place(tmp_path, text, message):
    with pytest.raises(InputError, match=f"my data.csv.*{message}"):
        read(tmp_path, text).numbers([1])


def test_columns_that_differ_in_case_only_stay_apart(tmp_path):
    table = read(tmp_path, "pT,PT\n1,2\n")
    assert (table.text("pT"), table.text("PT")) == (["1"], ["2"])
    with pytest.raises(InputError, match="could be any"):
        table.text("pt")


def test_a_table_that_is_held_whole_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 8)
    with pytest.raises(InputError, match="the limit is 8 cells"):
        read(tmp_path, CLEAN)


def test_streaming_takes_no_more_memory_for_a_longer_file(tmp_path, monkeypatch):
    monkeypatch.setattr("aliquot_scorer.io.table._BLOCK_CELLS", 1000)
    peaks = []
    for rows in (8_000, 32_000):
        (tmp_path / "a").write_text("a,b,c\n" + "1.25,2.25,3.25\n" * rows)
        tracemalloc.start()
        assert sum(map(len, stream_table(tmp_path / "a", "a"))) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read and write anything")
def test_a_file_that_may_not_be_read_is_named(tmp_path):
    (tmp_path / "a").write_text(CLEAN)
    (tmp_path / "a").chmod(0)
    with pytest.raises(InputError, match="mine may not be read"):
        read_table(tmp_path / "a", "mine")
