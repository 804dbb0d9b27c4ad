import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.readers import Spectra
from tests.spectra_files import AXIS, simulated

GRID = Grid(((450.0, 950.0),), 1.0, 20.0)


def resampled(axis, values, grid=GRID, unit="cm-1"):
    return grid.resample(Spectra.checked(axis, values, "a.txt", unit), despike=False)[0]


@given(st.integers(0, 999), st.booleans())
def test_uneven_and_falling_axes_are_interpolated(seed, falls):
    axis = 400 + np.random.default_rng(seed).uniform(1.5, 4, 400).cumsum()
    values, order = simulated(2, axis, seed), slice(None, None, -1 if falls else 1)
    expected = [np.interp(GRID.axis, axis, each) for each in values]
    np.testing.assert_allclose(resampled(axis[order], values[:, order]), expected, rtol=1e-11)


def test_a_blank_point_is_bridged_for_its_own_spectrum_only():
    values = simulated(2)
    gappy = values.copy()
    gappy[0, 50] = np.nan
    expected = np.interp(GRID.axis, np.delete(AXIS, 50), np.delete(values[0], 50))
    np.testing.assert_allclose(resampled(AXIS, gappy), [expected, resampled(AXIS, values)[1]])


@pytest.mark.parametrize(
    ("axis", "words"),
    [
        (np.arange(451.0, 1000), "covers 451 to 999 cm-1"),
        (np.arange(400.0, 950), "covers 400 to 949 cm-1"),
        (np.r_[400.0:600, 700:1000], "400 to 599 and 700 to 999"),
        (np.arange(400.0, 1001, 50), "only 13 points"),
    ],
)
def test_nothing_is_extrapolated(axis, words):
    with pytest.raises(InputError, match=f"a.txt: .*{words}.* needs 450 to 950"):
        resampled(axis, simulated(1, axis))


def test_an_end_point_covers_half_a_step():
    axis = np.arange(450.4, 1000)
    assert resampled(axis, axis)[0, :2] == pytest.approx([450.4, 451])


def test_nanometres_are_refused_although_their_numbers_cover_the_range():
    with pytest.raises(InputError, match=r"a\.txt: the axis is in nm"):
        resampled(AXIS, simulated(1), unit="nm")
