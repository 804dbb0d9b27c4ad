import warnings

import numpy as np
import pybaselines
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import make_smoothing_spline

from aliquot_scorer.kinds.spectra.steps import Steps
from tests.spectra_files import AXIS, simulated


@pytest.mark.parametrize(("step", "lam"), [(1.0, 100.0), (2.5, 100.0), (0.5, 3.0)])
def test_the_spline_is_scipys(step, lam):
    spectra = simulated(3)
    axis = 400 + step * np.arange(len(AXIS))
    expected = [make_smoothing_spline(axis, spectrum, lam=lam)(axis) for spectrum in spectra]
    np.testing.assert_allclose(
        Steps(smoothing="spline", spline_lam=lam).shape(spectra, step), expected, rtol=1e-9
    )


def test_a_polynomial_baseline_is_the_least_squares_fit():
    spectra = simulated(3)
    expected = [each - np.polynomial.Polynomial.fit(AXIS, each, 5)(AXIS) for each in spectra]
    np.testing.assert_allclose(Steps(baseline="poly").shape(spectra, 2.5), expected, atol=1e-7)


@given(st.integers(8, 300), st.integers(0, 99), st.sampled_from([1e2, 1e5, 1e7]))
def test_arpls_is_that_of_pybaselines(points, seed, lam):
    spectra = simulated(4, np.linspace(400, 1000, points), seed)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        expected = [each - pybaselines.Baseline().arpls(each, lam=lam)[0] for each in spectra]
    actual = Steps(baseline="arpls", baseline_lam=lam).shape(spectra, 1.0)
    np.testing.assert_allclose(actual, expected, atol=1e-4 * spectra.max())


@pytest.mark.parametrize("baseline", ["modpoly", "imodpoly", "asls", "arpls", "airpls"])
@pytest.mark.parametrize("step", [1.0, 4.0])
def test_a_baseline_removes_fluorescence_and_leaves_the_line(baseline, step):
    axis = np.arange(400, 1800, step)
    line = np.exp(-np.square((axis - 1000) / 10))
    noise = np.random.default_rng(0).normal(0, 0.005, len(axis))
    glow = 3 * np.exp(-np.square((axis - 1300) / 900))
    assert np.abs(Steps(baseline=baseline).shape((line + glow + noise)[None], step) - line).max() < 0.15


@pytest.mark.parametrize("smoothing", ["none", "savgol"])
def test_derivatives_are_per_wavenumber(smoothing):
    parabola = np.square(AXIS)[None]
    first, second = (Steps(smoothing=smoothing, derivative=order).shape(parabola, 2.5) for order in (1, 2))
    np.testing.assert_allclose(first[0, 2:-2], 2 * AXIS[2:-2])
    np.testing.assert_allclose(second[0, 2:-2], 2)


def test_each_normalisation_has_its_property():
    spectra = simulated(5)
    total, vector, snv, unit = (
        Steps(normalise=how).scale(spectra) for how in ("sum", "vector", "snv", "min-max")
    )
    ones = [total.sum(axis=1), np.square(vector).sum(axis=1), snv.std(axis=1), unit.max(axis=1)]
    zeros = [snv.mean(axis=1), unit.min(axis=1), Steps(subtract_minimum=True).scale(spectra).min(axis=1)]
    np.testing.assert_allclose(ones, 1)
    np.testing.assert_allclose(zeros, 0, atol=1e-12)


def test_a_sum_at_or_below_zero_neither_inverts_nor_inflates():
    spectrum = simulated(1)[0]
    spectra = np.array([spectrum, spectrum - spectrum.mean(), spectrum - 2 * spectrum.mean()])
    steps = Steps(normalise="sum")
    scaled = steps.scale(spectra)
    assert (scaled.argmax(axis=1) == spectrum.argmax()).all()
    assert np.abs(scaled).sum(axis=1).max() <= 2 + 1e-12
    assert steps.lacks_sum(spectra).tolist() == [False, True, True]
