import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer.kinds.spectra.quality import Fault, despike, inspect
from tests.spectra_files import AXIS, simulated


def test_each_fault_is_told_apart():
    spectra = simulated(5)
    spectra[1], spectra[2], spectra[3] = 0, 7, np.minimum(spectra[3], 4200)
    spectra[4, 100] += 9000
    assert inspect(spectra, 2.5)[0].tolist() == [0, Fault.EMPTY, Fault.FLAT, Fault.SATURATED, Fault.SPIKED]


@pytest.mark.parametrize("points", [[0], [100], [100, 101], [len(AXIS) - 1], [30, 200]])
def test_a_spike_is_repaired_and_nothing_else_changes(points):
    clean = simulated(1)
    spiked = clean.copy()
    spiked[0, points] += 8000
    repaired = despike(spiked)
    assert np.abs(repaired - clean).max() < 300
    assert all(np.abs(np.array(points) - changed).min() <= 1 for changed in np.flatnonzero(repaired != clean))


@given(st.floats(2, 12), st.floats(0, 1), st.booleans())
def test_a_sharp_strong_line_is_no_spike(width, offset, is_gaussian):
    distance = np.square(2 * (np.arange(500) - 250 - offset) / width)
    line = 2.0**-distance if is_gaussian else 1 / (1 + distance)
    spectrum = 1e5 * line + np.random.default_rng(0).normal(0, 1, (1, 500))
    assert np.array_equal(despike(spectrum), spectrum)


def test_on_a_coarse_axis_one_high_point_may_be_a_line():
    spectra = simulated(1)
    spectra[0, 100] += 9000
    faults, repaired = inspect(spectra, 8.0)
    assert not faults.any()
    assert np.array_equal(repaired, spectra)


def test_noise_alone_has_no_spikes():
    assert not inspect(simulated(2000), 2.5)[0].any()
