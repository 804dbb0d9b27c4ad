import numpy as np
import pytest
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from aliquot.kinds.spectra.steps.mixture import best_mixture


def test_it_reaches_the_optimum_that_scikit_learn_finds_on_the_raw_points():
    random = np.random.default_rng(0)
    parts = [(500, 3, 300), (516, 5, 200), (900, 9, 150), (1400, 2.5, 60)]
    points = np.concatenate([random.normal(*part) for part in parts]).round()
    mixture = best_mixture(points, 12, 1.0)
    theirs = GaussianMixture(4, tol=1e-8, n_init=3, random_state=0).fit(points[:, None])
    order = theirs.means_[:, 0].argsort()
    np.testing.assert_allclose(mixture.means, theirs.means_[order, 0], atol=0.1)
    np.testing.assert_allclose(mixture.sigmas, theirs.covariances_[order, 0, 0] ** 0.5, atol=0.1)
    np.testing.assert_allclose(mixture.counts, theirs.weights_[order] * len(points), atol=3)
    assert mixture.bic == pytest.approx(theirs.bic(points[:, None]), abs=0.1)


def test_points_that_coincide_do_not_collapse_a_component():
    mixture = best_mixture(np.repeat([999.0, 1000, 1001, 1200], [20, 60, 20, 50]), 60, 2.0)
    np.testing.assert_allclose(
        [mixture.means, mixture.sigmas, mixture.counts], [[1000, 1200], [2, 2], [100, 50]]
    )


def test_one_point_is_one_component():
    assert best_mixture(np.array([7.0]), 60, 2.0).bic == pytest.approx(-2 * norm.logpdf(0, scale=2))
