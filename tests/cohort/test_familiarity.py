import numpy as np

from aliquot.cohort.familiarity import RARE_LEVEL, Familiarity, held_out_reasons
from aliquot.cohort.rarity import without_rarities
from aliquot.cohort.storage import load_cohort, save_cohort
from tests import spectra_files
from tests.cohorts import cohort_of
from tests.spectra_files import AXIS, simulated, text


def test_a_sample_is_judged_by_other_patients_and_on_the_given_inputs():
    matrix, patients = np.random.default_rng(0).uniform(size=(120, 3)), np.arange(120) // 2
    matrix[:, 2] = np.arange(120) % 2
    matrix[[10, 11], 1], matrix[5, 0], matrix[30, 2] = 460, 460, 2
    cohort = without_rarities(cohort_of(matrix, patients % 2, patients, {2: ("a", "b", "c")}), "cohort")
    reasons = held_out_reasons(cohort, "table", patients % 4)
    assert list(reasons) == [5, 10, 11, 30] and "'x1' is 460" in reasons[10] and reasons[30] == RARE_LEVEL
    assert list(held_out_reasons(cohort, "table", patients % 4, ["x1"])) == [10, 11]


def test_a_stored_cohort_keeps_the_warnings_of_preparation(tmp_path):
    spectra = simulated(40)
    spectra[7] = np.minimum(spectra[7], np.sort(spectra[7])[-8])
    rows = [["ab"[row % 2], *values] for row, values in enumerate(spectra)]
    (tmp_path / "spectra.csv").write_text(text([["class", *AXIS], *rows]))
    save_cohort(
        spectra_files.cohort_of(tmp_path, views={"a": {}, "b": {"derivative": 1}}), tmp_path / "cohort"
    )
    cohort = load_cohort(tmp_path / "cohort")
    (batch,) = cohort.views["b"].preparation.from_file(tmp_path / "spectra.csv", "spectra.csv")
    assert held_out_reasons(cohort, "b", np.arange(40) % 4)[7] == batch.unfamiliar[7]
    assert np.array_equal(cohort.views["b"].measured, spectra)
    assert len(list((tmp_path / "cohort").glob("measured-*"))) == 1


def test_stored_spectra_are_judged_as_the_scorer_judges_their_file(tmp_path):
    spectra = np.vstack([simulated(40), simulated(2, AXIS - 4), simulated(2, marker=0)])
    rows = [["ab"[row % 2], *values] for row, values in enumerate(spectra)]
    (tmp_path / "spectra.csv").write_text(text([["class", *AXIS], *rows]))
    (view,) = spectra_files.cohort_of(tmp_path, views={"a": {"derivative": 1}}).views.values()
    checks = Familiarity.fit(view.take(np.arange(40)), np.arange(40))
    (batch,) = checks.preparation.from_file(tmp_path / "spectra.csv", "spectra.csv")
    assert set(batch.unfamiliar) == {40, 41, 42, 43}
    assert batch.unfamiliar.items() <= checks.reasons(view).items()
