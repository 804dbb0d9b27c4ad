"""The linear models against statsmodels and scikit-learn."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Lasso, Ridge
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel

from aliquot.models.regression.linear import (
    CumulativeLogit,
    LassoCox,
    LassoRegression,
    PlsRegression,
    RidgeCox,
    RidgeRegression,
)
from tests.models.regression.simulated import HORIZONS, simulated


@pytest.mark.parametrize("width", [5, 90])
@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance"),
    [
        (RidgeRegression(7.0), Ridge(7.0), 1e-8),
        (LassoRegression(30.0), Lasso(30 / 60, tol=1e-10), 0.02),
        (PlsRegression(3), PLSRegression(3, scale=False), 1e-8),
    ],
)
def test_numbers_are_scikit_learns(ours, theirs, tolerance, width):
    X, y = simulated("number", 60, width)
    X = X * np.linspace(1, 3, width) + 4
    np.testing.assert_allclose(ours.fit(X, y).predict(X + 1), theirs.fit(X, y).predict(X + 1), atol=tolerance)


def test_the_cumulative_logit_is_statsmodels():
    X, y = simulated("ordered")
    theirs = OrderedModel(y, X + 2, distr="logit").fit(method="newton", disp=False)
    ours = CumulativeLogit(1e-9).fit(X + 2, y)
    np.testing.assert_allclose(ours.predict_proba(X + 2), theirs.predict(X + 2), atol=5e-4)


@pytest.mark.parametrize("model", [RidgeCox, LassoCox])
def test_cox_is_statsmodels_with_ties_and_times_of_zero(model):
    X, y = simulated("time")
    assert ((y[:, 0] == 0) & (y[:, 1] == 1)).sum() > 5
    theirs = PHReg(y[:, 0] + 1, X, y[:, 1], ties="efron").fit()
    np.testing.assert_allclose(model(HORIZONS, 1e-6).fit(X, y).coef_[0], theirs.params, atol=5e-4)


def test_cox_risks_are_breslows_without_ties():
    X, y = simulated("time")
    y[:, 0] += np.random.default_rng(0).random(len(y))
    theirs = PHReg(y[:, 0], X + 3, y[:, 1]).fit()
    times, before, _ = theirs.baseline_cumulative_hazard[0]  # the hazard up to just before each event
    risks = RidgeCox(times[[10, 60]] - 1e-9, 1e-6).fit(X + 3, y).predict(X + 3)
    expected = 1 - np.exp(-np.outer(np.exp((X + 3) @ theirs.params), before[[10, 60]]))
    np.testing.assert_allclose(risks, expected, atol=5e-4)


def test_penalised_cox_fits_of_wide_rows_are_at_their_optimum():
    X, y = simulated("time", 60, 150)
    X[:, 2] *= 30
    score = PHReg(y[:, 0] + 1, X, y[:, 1], ties="efron").score
    ridge, lasso = (model(HORIZONS, 8.0).fit(X, y).coef_[0] for model in (RidgeCox, LassoCox))
    np.testing.assert_allclose(score(ridge) / X.std(axis=0), 8 * ridge / X.std(axis=0), atol=0.02)
    pull, held = score(lasso), lasso != 0
    assert 2 <= held.sum() < 40
    assert np.abs(pull[~held]).max() < 8.01
    assert (np.abs(pull - 8 * np.sign(lasso)) / X.std(axis=0))[held].max() < 0.02


@pytest.mark.parametrize("model", [RidgeRegression, LassoRegression])
def test_the_penalty_is_tuned_on_other_patients(model):
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(40), 4)
    X, y = rng.normal(size=(40, 60))[patients], rng.normal(size=40)[patients]
    assert model().fit(X, y, groups=patients).penalty_ > 10 * model().fit(X, y).penalty_


def test_a_column_that_is_scaled_up_is_penalised_less():
    X, y = simulated("time", 120, 400)
    plain = RidgeCox(HORIZONS).fit(X, y).coef_[0, 0]
    X[:, :2] *= 100
    assert plain < 0.3 < 0.7 < 100 * RidgeCox(HORIZONS).fit(X, y).coef_[0, 0] < 1.5
