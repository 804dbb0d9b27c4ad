import numpy as np
import pytest
from sklearn.linear_model import Ridge

from aliquot.kinds.spectra.steps.jitter import Jitter, shifted
from aliquot.search.portfolio import portfolio
from aliquot_scorer.kinds.base import Columns
from tests.spectra_files import AXIS, cohort_of, simulated, text

COLUMNS = Columns(tuple(map(str, AXIS)), np.zeros(len(AXIS), bool), AXIS)


def band(centre):
    return np.exp(-(((AXIS - centre) / 12) ** 2))


def test_a_band_moves_by_the_given_wavenumbers():
    moved = shifted(np.array([band(700), band(500)]), AXIS, np.array([3.3, -1]))
    np.testing.assert_allclose(moved, [band(703.3), band(499)], atol=1e-3)


def test_a_model_of_jittered_spectra_ignores_a_shift():
    rng = np.random.default_rng(0)
    heights = rng.uniform(size=(100, 2))
    spectra = heights @ [band(700), band(712)] + rng.normal(0, 0.01, (100, len(AXIS)))
    jitter, moved = Jitter(6, copies=3, random_state=0), heights @ [band(704), band(716)]
    target = heights[:, 0] + 0.2 * heights[:, 1]
    copies, targets = jitter.fit_resample(spectra, target, COLUMNS)
    assert np.array_equal(targets, target[jitter.sample_indices_]) and len(copies) == 300
    plain, robust = (
        np.abs(Ridge(0.1).fit(*data).predict(moved) - target).mean()
        for data in ((spectra, target), (copies, targets))
    )
    assert robust < plain / 2


@pytest.mark.parametrize(("spread", "expected"), [(0, 2), (4, 4), (15, 6)])
def test_by_default_it_shifts_as_far_as_the_spectra_lie_apart(spread, expected):
    centres = 700 + np.linspace(-spread, spread, 200)
    copies, _ = Jitter(random_state=0).fit_resample(band(centres[:, None]), np.zeros(200), COLUMNS)
    assert np.abs(copies @ AXIS / copies.sum(axis=1) - centres).max() == pytest.approx(expected, abs=0.3)


def test_auto_starts_every_pipeline_of_spectra_with_it(tmp_path):
    rows = [["ab"[row % 2], *values] for row, values in enumerate(simulated(20))]
    (tmp_path / "spectra.csv").write_text(text([["class", *AXIS], *rows]))
    cohort = cohort_of(tmp_path)
    candidates = portfolio(cohort, None) + portfolio(cohort, 5)
    assert {each.steps[0].name for candidate in candidates for each in candidate.pipelines} == {"jitter"}
