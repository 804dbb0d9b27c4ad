import numpy as np
import pytest

from aliquot.estimators.notes import FitNote
from aliquot.kinds.spectra.steps.band_permutation import bands_along, draw_donors, swapped, swapped_in_forest
from aliquot.kinds.spectra.steps.spectral_range import SpectralRange
from aliquot.models.forest.classifier import FastForestClassifier
from aliquot_scorer.kinds.base import Columns

AXIS = np.arange(400.0, 800.0, 5)
COLUMNS = Columns(tuple(map(str, AXIS)), np.zeros(len(AXIS), dtype=bool), AXIS)


def planted(*centres, rows=120):
    labels = np.arange(rows) % 3
    lines = sum(np.abs(AXIS - centre) <= 5 for centre in centres)
    return np.random.default_rng(0).normal(size=(rows, len(AXIS))) + np.outer(labels, lines), labels


def test_the_forests_shortcut_equals_the_plain_computation():
    X, y = planted(510)
    forest = FastForestClassifier(30, random_state=0).fit(X[:80], y[:80])
    band_of, donors = bands_along(AXIS, 20), draw_donors(40, np.random.default_rng(0))
    plain = swapped(forest.predict_proba, X[80:], band_of, donors)
    np.testing.assert_allclose(
        swapped_in_forest(forest.trees_, X[80:], band_of, 20, donors), plain, atol=1e-12
    )
    by_hand = np.where(band_of == 5, X[80:][donors[2]], X[80:])
    assert np.array_equal(plain[5, 2], forest.predict_proba(by_hand))


def test_one_interval_holds_the_informative_lines():
    kept = AXIS[SpectralRange(0.25).fit(*planted(510, 590), columns=COLUMNS).get_support()]
    assert np.array_equal(kept, np.arange(500, 600, 5))


def test_separate_bands_on_request():
    kept = AXIS[SpectralRange(0.1, contiguous=False).fit(*planted(430, 750), columns=COLUMNS).get_support()]
    assert kept.tolist() == [420, 425, 430, 435, 740, 745, 750, 755]


def test_a_band_that_only_identifies_the_patient_is_not_chosen():
    random = np.random.default_rng(1)
    patients = np.repeat(np.arange(24), 10)
    X = random.normal(size=(240, len(AXIS))) + 0.8 * np.outer(patients % 2, np.abs(AXIS - 510) <= 5)
    X[:, 60:64] = random.normal(size=(24, 4))[patients]
    by_row, by_patient = (
        AXIS[SpectralRange(0.05).fit(X, patients % 2, groups, COLUMNS).get_support()][0]
        for groups in (None, patients)
    )
    assert (by_row, by_patient) == (700, 500)


def test_after_a_sampler_everything_is_kept():
    with pytest.warns(FitNote, match="all of it is kept"):
        assert SpectralRange().fit(*planted(510), groups=np.full(120, -1)).get_support().all()
