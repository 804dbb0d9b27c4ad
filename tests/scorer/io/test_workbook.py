import zipfile
from datetime import date

import pytest
from openpyxl import Workbook
from openpyxl.worksheet.cell_range import CellRange

from aliquot_scorer.errors import InputError
from aliquot_scorer.io import limits
from aliquot_scorer.io.table import read_table
from tests.scorer.swelling_files import xlsx

ROWS = [["id", "size", "seen", "ill"], ["007", 1.234, date(2024, 1, 31), True], [8, "#DIV/0!", None, False]]


def workbook(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def read(folder, book):
    book.save(folder / "upload")
    return read_table(folder / "upload", "a.xlsx", ["ill"])


def test_cells_read_as_a_csv_file_would_hold_them(tmp_path):
    book = workbook(
        codes=[["ill", "1 if ill"], ["size", "mm"]], data=[[], [None, "Title"], *([None, *r] for r in ROWS)]
    )
    table = read(tmp_path, book)
    assert [table.text(name) for name in ROWS[0]] == [
        ["007", "8"],
        ["1.234", "#DIV/0!"],
        ["2024-01-31", ""],
        ["TRUE", "FALSE"],
    ]
    with pytest.raises(InputError, match="row 5, column 'size'"):
        table.numbers([table.position("size")])


def test_two_sheets_alike_are_refused_until_one_is_hidden(tmp_path):
    book = workbook(old=ROWS, new=ROWS[:2])
    with pytest.raises(InputError, match="'old', 'new' could each be the table"):
        read(tmp_path, book)
    book["old"].sheet_state = "hidden"
    assert len(read(tmp_path, book)) == 1


def test_a_stray_cell_far_away_is_refused_but_a_format_there_is_not(tmp_path):
    book = workbook(data=ROWS)
    book["data"]["ZZ40000"].number_format = "0.0"
    assert len(read(tmp_path, book)) == 2
    book["data"]["ZZ40000"] = 1
    with pytest.raises(InputError, match="Delete stray cells"):
        read(tmp_path, book)


def test_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1000)
    with pytest.raises(InputError, match="once unpacked"):
        read(tmp_path, workbook(data=ROWS))


def test_other_archives_and_half_a_workbook_are_refused(tmp_path):
    read(tmp_path, workbook(data=ROWS))
    (tmp_path / "half").write_bytes((tmp_path / "upload").read_bytes()[:2000])
    with zipfile.ZipFile(tmp_path / "other", "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
    for name, cause in (("half", "not an Excel workbook"), ("other", "'Microsoft Word")):
        with pytest.raises(InputError, match=cause):
            read_table(tmp_path / name, name)


def test_a_comma_in_a_text_cell_is_not_taken_for_thousands(tmp_path):
    table = read(tmp_path, workbook(data=[["ill", "dose", "size"], [1, "1,250", 1.5], [0, "2,125", 2.5]]))
    with pytest.raises(InputError, match="row 2, column 'dose': '1,250' could mean"):
        table.numbers([1])


@pytest.mark.parametrize("margin", [0, 2])
def test_a_merged_cell_holds_for_all_that_it_covers_but_a_title_does_not(tmp_path, margin):
    rows = [
        ["Thyroid study"],
        ["patient", "ill", "lobe", None],
        [None, None, "left", "right"],
        ["A", "yes", 1, 2],
        [None, None, 3, None],
        ["B", "no", None, 4],
    ]
    book = workbook(data=[[]] * margin + [[None] * margin + row for row in rows])
    for cells in ("A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5", "B4:B5", "C5:D5"):
        (merged := CellRange(cells)).shift(margin, margin)
        book["data"].merge_cells(merged.coord)
    table = read(tmp_path, book)
    assert table.header == ("patient", "ill", "left", "right")
    assert table.cells.tolist() == [["A", "yes", "1", "2"], ["A", "yes", "3", "3"], ["B", "no", "", "4"]]


def test_a_formula_without_a_value_is_refused_unless_another_sheet_has_it(tmp_path):
    book = workbook(notes=[["=1+1"]], data=[["ill", "bmi"], ["yes", 20], ["no", 21]])
    assert len(read(tmp_path, book)) == 2
    book["data"]["B3"] = "=80/2^2"
    with pytest.raises(InputError, match="worksheet 'data', cell B3: the formula has no stored value"):
        read(tmp_path, book)


def test_stored_values_of_formulas_are_read_but_not_a_writers_zeros(tmp_path):
    def text(*values):
        cells = "".join(
            f'<row><c><v>1</v></c><c r="B{row}"{value}</c></row>' for row, value in enumerate(values, 2)
        )
        (tmp_path / "a").write_bytes(xlsx(f"<row><c><v>8</v></c><c><v>9</v></c></row>{cells}"))
        return read_table(tmp_path / "a", "a").text("9")

    zero = "><f>1-1</f><v>0</v>"
    assert text(zero, "><f>1+1</f><v>2</v>", ' t="str"><f>""</f><v></v>') == ["0", "2", ""]
    with pytest.raises(InputError, match="cell B2"):
        text(zero, zero)
