import numpy as np
import pytest

from aliquot.cohort.build import read_external
from aliquot.cohort.summary import summary
from aliquot.report.phrases import what_was_left_out
from aliquot.targets.classes.target import Classes
from aliquot_scorer.errors import InputError
from tests.sheets import said
from tests.spectra_files import AXIS, cohort_of, simulated, study_of, text

SPECTRA = simulated(20, marker=np.tile([1, 1.5], 10))


def write(folder, spectra=SPECTRA, axis=AXIS, name="spectra.csv"):
    rows = [["ab"[row % 2], 30 + row, *values] for row, values in enumerate(spectra)]
    (folder / name).write_text(text([["class", "age", *axis], *rows]))


def test_an_even_axis_is_kept_and_other_columns_are_not_features(tmp_path):
    write(tmp_path, axis=AXIS + 0.3)
    cohort = cohort_of(tmp_path)
    np.testing.assert_allclose(cohort.views["plain"].matrix, SPECTRA)
    np.testing.assert_allclose(cohort.views["plain"].preparation.columns().axis, AXIS + 0.3)
    assert "not used: 'age'" in said(cohort)


def test_a_listed_file_that_is_left_out_counts_as_its_spectra(tmp_path):
    rows = [["file", "who", "class"], *([f"{row}.csv", f"P{row}", "abc"[row % 3]] for row in range(9))]
    for row in range(9):
        (tmp_path / f"{row}.csv").write_text(text([AXIS, *simulated(4, seed=row)]))
    (tmp_path / "spectra.csv").write_text(text(rows))
    data = {"patient": "who", "classes": {"a": ["a"], "b": ["b"]}}
    cohort = cohort_of(tmp_path, data)
    assert (len(cohort.ids), summary(cohort)["dropped"], what_was_left_out(cohort)) == (24, 12, "12")
    (tmp_path / "2.csv").unlink()
    assert what_was_left_out(cohort_of(tmp_path, data)) == "3 whole files"


def test_the_scorer_prepares_the_file_as_training_did(tmp_path):
    write(tmp_path)
    views = {
        "one": {"baseline": "arpls", "normalise": "sum"},
        "two": {"smoothing": "savgol", "derivative": 1},
    }
    for view in cohort_of(tmp_path, step=1, crop=[450, 900], views=views).views.values():
        (batch,) = view.preparation.from_file(tmp_path / "spectra.csv", "spectra.csv")
        assert np.array_equal(batch.matrix, view.matrix)
        assert np.array_equal(view.preparation.columns().axis, np.arange(450, 901))


def test_blocks_that_finish_in_any_order_give_the_same_views(tmp_path, monkeypatch):
    def backwards(function, jobs, *_):
        shared_out.append(len(jobs))
        return reversed([(position, function(*job)) for position, job in enumerate(jobs)])

    write(tmp_path)
    views = {"one": {"baseline": "arpls"}, "two": {"normalise": "snv"}}
    expected, shared_out = cohort_of(tmp_path, views=views).views, []
    for name, value in {"FEW_SPECTRA": 10, "BLOCK_ROWS": 6, "as_finished": backwards}.items():
        monkeypatch.setattr(f"aliquot.kinds.spectra.samples.{name}", value)

    for name, view in cohort_of(tmp_path, views=views).views.items():
        np.testing.assert_array_equal(view.matrix, expected[name].matrix)
    assert shared_out == [4]


def test_a_cut_out_region_is_not_bridged(tmp_path):
    kept = (AXIS <= 600) | (AXIS >= 750)
    write(tmp_path, SPECTRA[:, kept], AXIS[kept])
    assert cohort_of(tmp_path).views["plain"].preparation.grid.ranges == ((400, 600), (750, 997.5))


def test_faults_are_counted_and_empty_and_flat_spectra_left_out(tmp_path):
    spectra = SPECTRA.copy()
    spectra[0], spectra[1], spectra[2], spectra[3] = 0, np.nan, 5, np.minimum(spectra[3], 4200)
    spectra[4, 99] += 9000
    write(tmp_path, spectra)
    cohort = cohort_of(tmp_path)
    assert [(each.row, each.reason.split()[-1]) for each in cohort.exclusions] == [
        (0, "empty"),
        (1, "empty"),
        (2, "flat"),
    ]
    assert cohort.details.fault_counts.tolist() == [[1, 1], [1, 0], [0, 1], [1, 0]]
    assert cohort.details.examples[-1, 99] > 9000 > cohort.views["plain"].matrix[1, 99]
    assert "1 of 17 spectra saturate the detector (a: 0, b: 1)" in said(cohort)
    assert len(cohort_of(tmp_path, drop=["saturated", "spiked"]).labels) == 15


def test_one_short_spectrum_is_named(tmp_path):
    spectra = SPECTRA.copy()
    spectra[6, -20:] = np.nan
    write(tmp_path, spectra)
    assert "row 8: the axis covers 400 to 947.5" in said(cohort_of(tmp_path))
    spectra[6, 100:] = np.nan
    write(tmp_path, spectra)
    with pytest.raises(InputError, match=r"row 8: the axis covers 400 to 647\.5"):
        cohort_of(tmp_path)
    assert cohort_of(tmp_path, crop=[400, 640]).views["plain"].matrix.shape == (20, 97)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ({}, {"crop": [2000, 3000]}, "crop asks for 2000 to 3000"),
        ({}, {"crop": [900, 500]}, "rising order"),
        ({}, {"step": 200}, "too few points"),
        ({"exclude": ["41*"]}, {}, "prepare.spectra.crop"),
    ],
)
def test_settings_that_cannot_be_met(tmp_path, data, options, words):
    write(tmp_path)
    with pytest.raises(InputError, match=words):
        cohort_of(tmp_path, data, **options)


def test_an_external_cohort_is_put_on_the_frozen_grid(tmp_path):
    write(tmp_path)
    preparation = cohort_of(tmp_path).views["plain"].preparation
    wider = np.arange(1100.0, 300, -1.7)
    spectra = simulated(4, wider, seed=1)
    write(tmp_path, spectra, wider, "other.csv")
    study = study_of(tmp_path, {"external": {"other": "other.csv"}})
    (view,) = read_external(study, "other", preparation, Classes(("a", "b"))).views.values()
    np.testing.assert_allclose(view.matrix[3], np.interp(AXIS, wider[::-1], spectra[3, ::-1]))
