import numpy as np
import pytest

from aliquot_scorer.errors import InputError
from tests.sheets import said
from tests.spectra_files import AXIS, cohort_of, simulated, text, wdf

SPECTRA = simulated(48)


def manifest(folder, *rows):
    (folder / "spectra.csv").write_text(text(rows))


def class_files(folder):
    """One file of 24 columns per class, and the axis apart."""
    (folder / "axis.txt").write_text(text([AXIS], "\t"))
    for name, spectra in zip("ab", np.split(SPECTRA, 2), strict=True):
        (folder / f"{name}.txt").write_text(text(spectra.T, "\t"))


def test_a_folder_per_patient_with_files_of_any_format(tmp_path):
    for patient, spectra in enumerate(np.split(SPECTRA, 12)):
        (folder := tmp_path / f"P {patient}").mkdir()
        (folder / "map.wdf").write_bytes(wdf(AXIS, spectra[:3]))
        (folder / "point.txt").write_text(text(np.column_stack([AXIS, spectra[3]])))
        (folder / ".DS_Store").write_bytes(b"\0")
    manifest(tmp_path, ["file", "class"], *([f"P {patient}", "ab"[patient % 2]] for patient in range(12)))
    cohort = cohort_of(tmp_path)
    assert np.array_equal(cohort.views["plain"].matrix, SPECTRA)
    assert cohort.ids[2:5].tolist() == ["P 0/map.wdf#3", "P 0/point.txt", "P 1/map.wdf#1"]
    assert cohort.patients.tolist() == [f"P {row // 4}" for row in range(48)]


def test_consecutive_spectra_are_one_patient(tmp_path):
    class_files(tmp_path)
    header = ["file", "axis", "class", "spectra_per_patient"]
    manifest(tmp_path, header, ["a.txt", "axis.txt", "a", "3"], ["b.txt", "axis.txt", "b", "2x4 1 3 x 5"])
    cohort = cohort_of(tmp_path)
    assert np.array_equal(cohort.views["plain"].matrix, SPECTRA)
    starts = np.flatnonzero(np.diff(cohort.groups, prepend=-1, append=-1))
    assert np.diff(starts).tolist() == [3] * 8 + [4, 4, 1, 5, 5, 5]
    assert len(set(cohort.patients)) == 14
    manifest(tmp_path, header, ["a.txt", "axis.txt", "a", "3"], ["b.txt", "axis.txt", "b", "5"])
    with pytest.raises(InputError, match=r"row 3.*makes 25 spectra, and the file has 24"):
        cohort_of(tmp_path)


def test_a_file_per_class_without_patients_is_split_in_runs_and_says_so(tmp_path):
    class_files(tmp_path)
    manifest(tmp_path, ["file", "axis", "class"], ["a.txt", "axis.txt", "a"], ["b.txt", "axis.txt", "b"])
    cohort = cohort_of(tmp_path)
    assert len(set(cohort.patients)) == 20 == np.count_nonzero(np.diff(cohort.groups)) + 1
    assert cohort.findings[0].urgent and "spectra_per_patient" in cohort.findings[0].message
    assert len(set(cohort_of(tmp_path, {"independent_rows": True}).patients)) == 48


def test_rows_share_out_a_file(tmp_path):
    (tmp_path / "all.wdf").write_bytes(wdf(AXIS, SPECTRA))
    rows = [
        ["all.wdf", f"{start + 1}-{start + 4}", "ab"[start % 8 // 4], f"mouse{start}"]
        for start in range(44, -1, -4)
    ]
    manifest(tmp_path, ["file", "spectra", "class", "who"], *rows)
    cohort = cohort_of(tmp_path, {"patient": "who"})
    assert np.array_equal(cohort.views["plain"].matrix[:4], SPECTRA[44:])
    assert cohort.ids[0] == "all.wdf#45"
    assert np.bincount(cohort.groups).tolist() == [4] * 12
    for choice, words in [("48", r"'all\.wdf#48', as row 2 does"), ("49", "from 1 to 48")]:
        manifest(tmp_path, ["file", "spectra", "class", "who"], *rows, ["all.wdf", choice, "a", "x"])
        with pytest.raises(InputError, match=words):
            cohort_of(tmp_path)


def test_named_columns_and_a_sample_sheet(tmp_path):
    names = [f"{first}{second}" for first in "ABCDEFGH" for second in "uvwxyz"]
    manifest(tmp_path, ["Raman shift", *names], *np.column_stack([AXIS, *SPECTRA]))
    (tmp_path / "sheet.csv").write_text(
        text([["id", "class"], *([names[row], "ab"[row % 2]] for row in range(47, 0, -1))])
    )
    cohort = cohort_of(tmp_path, {"samples": "sheet.csv", "id": "id"})
    assert np.array_equal(cohort.views["plain"].matrix, SPECTRA[:0:-1])
    assert "no class to the spectra 'Au'" in said(cohort)


@pytest.mark.parametrize(
    ("batch_of", "is_confounded"), [(lambda n: n % 2, True), (lambda n: n // 12, False), (lambda n: n, False)]
)
def test_an_axis_that_tells_the_class(tmp_path, batch_of, is_confounded):
    for patient in range(24):
        (tmp_path / f"{patient}.wdf").write_bytes(wdf(AXIS + batch_of(patient) / 50, SPECTRA[[patient]]))
    manifest(tmp_path, ["file", "class"], *([f"{patient}.wdf", "ab"[patient % 2]] for patient in range(24)))
    cohort = cohort_of(tmp_path)
    assert (
        ("gives the class of 24 of 24 patients" in said(cohort))
        == ("confounded" in said(cohort))
        == is_confounded
    )
    recalibrated = {"wavenumbers": (AXIS + 3).tolist(), "intensities": SPECTRA[0].tolist()}
    assert cohort.views["plain"].preparation.from_samples([recalibrated]).ids == ["row 1"]


@pytest.mark.cohorts
def test_saliva_warns_of_its_axes(tmp_path, cohorts):
    folders = sorted(path for path in (cohorts / "raman-saliva-covid").iterdir() if path.is_dir())
    rows = ([f"{at}/spectra.csv", f"{at}/raman_shift.csv", at.name, at.name.split("_")[0]] for at in folders)
    manifest(tmp_path, ["file", "axis", "patient", "class"], *rows)
    cohort = cohort_of(tmp_path, {"patient": "patient", "positive": []})
    assert (len(cohort.labels), len(set(cohort.patients)), cohort.classes) == (
        1515,
        101,
        ("COV+", "COV-", "CTRL"),
    )
    assert cohort.findings[0].urgent and "9 different axes" in cohort.findings[0].message


@pytest.mark.cohorts
def test_no_serum_spectrum_is_inverted(tmp_path, cohorts):
    folder, sizes = cohorts / "raman-covid-serum", {"COVID": "3", "Helthy": "3", "Suspected": "15x3 6x2 33x3"}
    rows = (
        [f"{folder}/raw_{name}.txt", f"{folder}/wave_number.txt", name, size] for name, size in sizes.items()
    )
    manifest(tmp_path, ["file", "axis", "class", "spectra_per_patient"], *rows)
    cohort = cohort_of(tmp_path, {"positive": []}, step=1, views={"plain": {}, "sum": {"normalise": "sum"}})
    assert (len(cohort.labels), len(set(cohort.patients))) == (465, 157)
    plain, scaled = (view.matrix for view in cohort.views.values())
    assert (plain.sum(axis=1) < 0).sum() > 400
    assert np.array_equal(np.sign(plain), np.sign(scaled))
    assert "negative sum" in said(cohort)
