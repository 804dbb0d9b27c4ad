import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import norm

from aliquot.targets.classes.sample_size import cox_snell, riley_criteria, sample_size


def test_the_example_of_pmsampsize():
    assert riley_criteria(24, 0.288, 0.174) == (623, 662, 221)


def test_r_squared_is_that_of_a_regression_on_a_large_cohort():
    quantiles = [norm.ppf((np.arange(size) + 0.5) / size) for size in (8000, 2000)]
    scores = np.concatenate([quantiles[0], quantiles[1] + 2**0.5 * norm.ppf(0.8)])
    fit = sm.Logit(np.arange(10_000) >= 8000, sm.add_constant(scores)).fit(disp=0)
    assert cox_snell(0.8, 0.2) == pytest.approx(1 - np.exp(-fit.llr / 10_000), abs=1e-3)


def test_any_auc_has_an_answer():
    assert sample_size(10, 0.4, 0.5).needed > sample_size(10, 1.0, 0.5).needed == 385
