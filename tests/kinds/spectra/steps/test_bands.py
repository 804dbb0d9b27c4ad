import numpy as np
import pytest

from aliquot.estimators.notes import FitNote
from aliquot.kinds.spectra.steps.bands import BandMaxima, merged
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns

AXIS = np.arange(600.0, 1400.0)
COLUMNS = Columns(tuple(map(str, AXIS)), np.zeros(len(AXIS), dtype=bool), AXIS)


def line(centres, height=1.0):
    return height * np.exp(-(((AXIS - np.asarray(centres)[:, None]) / 5) ** 2))


def test_bands_are_the_peaks_that_recur_in_one_place():
    random = np.random.default_rng(0)
    spectra = line(random.normal(700, 1, 80)) + line(random.normal(850, 5, 80), 0.5)
    spectra += line(random.normal(1100, 40, 80))  # wanders
    spectra += line(np.full(80, 650), 0.01)  # too faint
    spectra[:4] += line(np.full(4, 1350))  # too rare
    bands = BandMaxima().fit(spectra, columns=COLUMNS)
    np.testing.assert_allclose(bands.limits_, [[698, 702], [845, 855]], atol=1.5)
    assert bands.columns_out(COLUMNS).names[0] == "700"


def test_given_bands_yield_floored_maxima():
    bands = BandMaxima([[900, 910], [690, 710], [700.2, 700.4]]).fit(line([700]), columns=COLUMNS)
    assert bands.names_ == ("690-710", "700.2-700.4", "900-910")
    spectra = line([700, 705], 4.0) - 1
    np.testing.assert_allclose(bands.transform(spectra), [[3, 3, 0.03], [3, 4 / np.e - 1, 0.03]])


def test_overlapping_and_contained_intervals_are_merged():
    intervals = np.array([[20, 30], [1, 5], [22, 24], [4, 8], [29, 31], [40, 41]])
    assert merged(intervals).tolist() == [[1, 8], [20, 31], [40, 41]]


@pytest.mark.parametrize("spectra", [np.tile(AXIS, (5, 1)), line(np.full(5, 700))], ids=["no peak", "one"])
def test_without_two_bands_the_axis_is_cut_evenly(spectra):
    with pytest.warns(FitNote, match="equal bands"):
        bands = BandMaxima().fit(spectra, columns=COLUMNS)
    assert np.concatenate(bands.members_).tolist() == list(range(len(AXIS)))


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ([[1390, 1410]], "cover 600 to 1399"),
        ([[710, 700]], "not a band"),
        ([700, 710], "not a band"),
        ([["a", "b"]], "not a band"),
        ([], "not a band"),
    ],
)
def test_bad_limits_are_refused_by_name(limits, cause):
    with pytest.raises(InputError, match=cause):
        BandMaxima(limits).fit(line([700]), columns=COLUMNS)
