import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer import InputError, read_spectra
from tests.spectra_files import AXIS, jcamp, simulated, spc, wdf

SPECTRA = simulated(3)
FILES = {
    "a.wdf": wdf(AXIS[::-1], SPECTRA[:1, ::-1]),
    "a.SPC": spc(AXIS, SPECTRA[0]),
    "a.jdx": jcamp(AXIS, SPECTRA[0]).encode(),
}


def read(folder, name, content):
    (folder / name).write_bytes(content)
    return read_spectra(folder / name)


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_what_was_written_and_prints_nothing(tmp_path, name, capsys):
    spectra = read(tmp_path, name, FILES[name])
    assert np.array_equal(spectra.axis, AXIS)
    assert np.array_equal(spectra.intensities, SPECTRA[:1])
    assert capsys.readouterr().out == ""


def test_an_interrupted_map_gives_what_was_collected(tmp_path):
    assert np.array_equal(read(tmp_path, "map", wdf(AXIS, SPECTRA, planned=9)).intensities, SPECTRA)


def test_each_format_tells_nanometres(tmp_path):
    files = (
        wdf(AXIS, SPECTRA, unit=3),
        spc(AXIS, SPECTRA[0], 3),
        jcamp(AXIS, SPECTRA[0], "NANOMETERS").encode(),
    )
    assert [read(tmp_path, *file).unit for file in zip(FILES, files, strict=True)] == ["nm"] * 3


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("padding", [b"", b"\0"])
def test_half_a_file_is_refused(tmp_path, name, padding):
    content = FILES[name][: len(FILES[name]) // 2]
    if name != "a.SPC":  # zeros in place of its intensities are intensities
        content += padding * 4000
    with pytest.raises(InputError, match=name):
        read(tmp_path, name, content)


def test_a_failed_checksum_is_refused(tmp_path):
    head = "##TITLE=t\n##JCAMP-DX=4.24\n##FIRSTX=1\n##LASTX=9\n##NPOINTS=9\n##XYDATA=(X++(Y..Y))\n1AJJJJ\n"
    assert read(tmp_path, "a.dx", f"{head}5EJJJJ\n##END=".encode()).intensities.tolist() == [
        list(range(1, 10))
    ]
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, "a.dx", f"{head}5FJJJJ\n##END=".encode())


@given(st.sampled_from(list(FILES)), st.integers(0, 100), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_is_read_or_refused(tmp_path_factory, name, at, noise):
    try:
        spectra = read(
            tmp_path_factory.getbasetemp(), name, FILES[name][:at] + noise + FILES[name][at + len(noise) :]
        )
        assert spectra.intensities.shape == (len(spectra.ids), len(spectra.axis))
    except InputError as error:
        assert name in str(error)


@pytest.mark.cohorts
def test_real_files_of_every_maker(cohorts):
    folder = cohorts / "spectra-formats"
    rows = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    in_nm = set()
    for row in rows:
        spectra = read_spectra(folder / row["file"])
        values = spectra.intensities
        expected = [
            float(row[key]) for key in ("spectra", "points", "min_x", "max_x", "sum_first", "sum_all")
        ]
        actual = [*values.shape, *spectra.axis[[0, -1]], values[0].sum(), values.sum()]
        np.testing.assert_allclose(actual, expected, rtol=1e-5, err_msg=row["file"])
        in_nm |= {row["file"]} if spectra.unit != "cm-1" else set()
    assert len(rows) == 23
    assert in_nm == {"renishaw_map.wdf", "oceanview.txt", "ocean_decimal_comma.txt"}
