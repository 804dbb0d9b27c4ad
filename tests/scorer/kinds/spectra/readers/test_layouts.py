import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from aliquot_scorer import InputError, read_spectra
from aliquot_scorer.kinds.spectra.readers import stream_spectra
from tests.spectra_files import simulated, text

AXIS = np.arange(400.5, 450, 1.25)
SPECTRA = simulated(12, AXIS) / 8
ONE, NAMES = SPECTRA[:1], [f"s{number}" for number in range(12)]
COLUMNS, PAIRS = np.column_stack([AXIS, *SPECTRA]).tolist(), np.column_stack([AXIS, *ONE]).tolist()
PIXELS = [[pixel, 530 + x / 30, 18800 - x, x, y + 9, y] for pixel, (x, y) in enumerate(PAIRS, 1)]

LAYOUTS = {
    "two columns": (PAIRS, ONE),
    "falling, with titles": ([["#Wave", "#Intensity"], *PAIRS[::-1]], ONE),
    "long header and footer": ([*[["key", 1]] * 150, [">>>Begin<<<"], *PAIRS, [">>>End<<<"]], ONE),
    "numbered rows": ([[number, *pair] for number, pair in enumerate(PAIRS)], ONE),
    "axis last": ([["Counts", "Shift"], *(pair[::-1] for pair in PAIRS)], ONE),
    "remarks": ([["Shift", "Counts", "Note"], *([*pair, "checked"] for pair in PAIRS)], ONE),
    "one point of a map": ([["#X", "#Y", "#Wave", "#Intensity"], *([3, 4, *pair] for pair in PAIRS)], ONE),
    "columns": (COLUMNS, SPECTRA),
    "named columns": ([["X-Axis", *NAMES], *COLUMNS], SPECTRA),
    "columns named by number": ([["Wavenumber", *range(101, 113)], *COLUMNS], SPECTRA),
    "axis as the first row": ([AXIS, *SPECTRA], SPECTRA),
    "series": ([["time", *AXIS], *([60 * number, *row] for number, row in enumerate(SPECTRA))], SPECTRA),
    "wide": (
        [["id", "kind", *AXIS], *([name, "a", *row] for name, row in zip(NAMES, SPECTRA, strict=True))],
        SPECTRA,
    ),
    "wide, with a mean": (
        [
            ["id", *AXIS],
            *([name, *row] for name, row in zip(NAMES, SPECTRA, strict=True)),
            ["Mean", *SPECTRA.mean(0)],
        ],
        SPECTRA,
    ),
    "stacked map": (
        [
            [number // 4, number % 4, x, y]
            for number, row in enumerate(SPECTRA)
            for x, y in zip(AXIS, row, strict=True)
        ],
        SPECTRA,
    ),
}
WITH_BLANKS = {
    "map": (
        [["", "", *AXIS], *([number // 4, number % 4, *row] for number, row in enumerate(SPECTRA))],
        SPECTRA,
    ),
    "series without a corner": (
        [["", *AXIS], *([7 * number, *row] for number, row in enumerate(SPECTRA))],
        SPECTRA,
    ),
    "several axes": (
        [
            ["Pixel", "Wavelength", "Wavenumber", "Raman Shift", "Raw data #1", "Dark Subtracted #1"],
            [0, "", "", "", 5, 1],
            *PIXELS,
        ],
        ONE,
    ),
    "an axis beside each spectrum": ([[row[0], row[1], row[0], row[2]] for row in COLUMNS], SPECTRA[:2]),
}


def read(folder, content, **options):
    (folder / "a.txt").write_text(content, encoding="utf-8")
    return read_spectra(folder / "a.txt", **options)


@pytest.mark.parametrize("layout", LAYOUTS | WITH_BLANKS)
@pytest.mark.parametrize("marks", [",.", "\t.", ";,", "\t,", " .", " ,"])
def test_every_layout_in_every_dialect(tmp_path, layout, marks):
    rows, expected = (LAYOUTS | WITH_BLANKS)[layout]
    separator = "|" if layout in WITH_BLANKS and marks[0] == " " else marks[0]
    spectra = read(tmp_path, text(rows, separator).replace(".", marks[1]))
    assert np.array_equal(spectra.axis, AXIS)
    assert np.array_equal(spectra.intensities, expected)
    assert spectra.unit == "cm-1"


@pytest.mark.parametrize("layout", ["named columns", "wide"])
def test_a_workbook_and_its_names(tmp_path, layout):
    book = Workbook()
    for row in LAYOUTS[layout][0]:
        book.active.append(list(row))
    book.save(tmp_path / "a.xlsx")
    spectra = read_spectra(tmp_path / "a.xlsx")
    assert np.array_equal(spectra.intensities, SPECTRA)
    assert list(spectra.ids) == NAMES


@pytest.mark.parametrize("is_column", [False, True])
@pytest.mark.parametrize("matrix", [SPECTRA, SPECTRA.T, ONE.T])
def test_an_axis_in_its_own_file(tmp_path, is_column, matrix):
    (tmp_path / "axis").write_text(text(AXIS[:, None] if is_column else [AXIS]))
    spectra = read(tmp_path, text(matrix), axis=tmp_path / "axis")
    assert np.array_equal(spectra.axis, AXIS)
    assert (
        np.array_equal(spectra.intensities, SPECTRA[: len(spectra)])
        and spectra.intensities.size == matrix.size
    )


@pytest.mark.parametrize(
    "rows",
    [
        [["Wavelength (nm)", "Counts"], *PAIRS],
        [["X-Axis", "Spectrum"], ["nm", "CCD cts"], *PAIRS],
        [["XAxis mode: Wavelengths"], [">>>>>Begin Spectral Data<<<<<"], *PAIRS],
        [[f"{point} nm" for point in AXIS], *SPECTRA],
    ],
)
def test_nanometres_are_recognised(tmp_path, rows):
    assert read(tmp_path, text(rows, "\t")).unit == "nm"


def test_the_lasers_wavelength_is_not_the_axis_unit(tmp_path):
    assert read(tmp_path, text([["Laser wavelength (nm)", "532"], *PAIRS], "\t")).unit == "cm-1"


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([*PAIRS[:9], [411.7, "1.2.3"], *PAIRS[10:]], "row 10, column 2: '1.2.3' is not a number"),
        ([*PAIRS[:9], ["4l1.x", 5], *PAIRS[10:]], "row 10, column 1"),
        ([["4O0.5", 5], *PAIRS[1:]], "row 1, column 1"),
        ([["start 400.5", 5], *PAIRS[1:]], "row 1, column 1"),
        ([["start", *PAIRS[0]], *PAIRS[1:]], "row 1, column 1: 'start'"),
        ([*PAIRS[:-1], ["449.25 end", 5]], "row 40, column 1"),
        (
            [[*pair, "NaN" if row < 20 else "1.2.3" if row == 30 else 7] for row, pair in enumerate(PAIRS)],
            "row 31, column 3",
        ),
        ([[400.5, "error"], *PAIRS[1:]], "row 1, column 2"),
        ([*COLUMNS[:-1], COLUMNS[-1][:5]], "row 40 has 5 cells"),
        (LAYOUTS["stacked map"][0][:-3], "cut short"),
        (SPECTRA, "no wavenumber axis"),
        ([["Shift", "I"], *sorted(PAIRS * 2)], "holds 400.5 twice"),
        ([["id", *AXIS[:9], "41l.75", *AXIS[10:]], ["a", *ONE[0]]], "'41l.75' stands among wavenumbers"),
        ([["id", "about 400.5", *AXIS[1:]], ["a", *ONE[0]]], "'about 400.5' stands among wavenumbers"),
        ([["age", "sex"], ["old", "f"]], "holds no spectra"),
        ([[row[0], row[1], row[0] + 0.3, *row[2:4]] for row in COLUMNS], "column 3 is a second axis"),
    ],
)
def test_what_is_refused(tmp_path, rows, words):
    with pytest.raises(InputError, match=rf"a\.txt.*{words}"):
        read(tmp_path, text(rows))


def test_a_long_wide_table_is_streamed(tmp_path):
    (tmp_path / "a").write_text(text([["id", *AXIS]]) + text([["s", *ONE[0]]]) * 12_000 + "cut,1\n")
    parts = stream_spectra(tmp_path / "a", "a.csv")
    assert 0 < len(next(parts)) < 6000
    with pytest.raises(InputError, match="row 12002"):
        list(parts)


@given(
    st.sampled_from(list(LAYOUTS)), st.floats(0, 1), st.integers(0, 60), st.text('0.,;\t\n" -ex#', max_size=4)
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, layout, place, lost, inserted):
    content = text(LAYOUTS[layout][0])
    at = int(place**3 * len(content))
    try:
        spectra = read(tmp_path_factory.getbasetemp(), content[:at] + inserted + content[at + lost :])
        assert spectra.intensities.shape == (len(spectra.ids), len(spectra.axis))
    except InputError as error:
        assert "a.txt" in str(error)
