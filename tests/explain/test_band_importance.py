import numpy as np
import pytest

from aliquot.cohort.folds import patient_folds, splits_of
from aliquot.explain.band_importance import run
from aliquot.search.candidates import Candidate, Step
from aliquot.search.engine import Engine
from tests.spectra_files import AXIS, cohort_of, simulated, study_of, text

FOREST = Step("forest", {"n_estimators": 40})


@pytest.mark.parametrize(
    "parts",
    [(FOREST,), (Step("spectral-range", {"n_estimators": 20}), Step("scale"), FOREST), (Step("pls-da"),)],
)
def test_the_planted_band_costs_the_most(tmp_path, parts):
    spectra = simulated(90, marker=np.tile([1, 1.15], 45))
    rows = [["ab"[row % 2], *values] for row, values in enumerate(spectra)]
    (tmp_path / "spectra.csv").write_text(text([["class", *AXIS], *rows]))
    cohort, study = cohort_of(tmp_path), study_of(tmp_path, {})
    splits = splits_of(patient_folds(cohort.labels, cohort.groups, 3, 1, 0))
    candidate = Candidate("c", "plain", parts[:-1], parts[-1])
    fits = Engine(cohort, study).fit(candidate, [split.train for split in splits])

    result = run(cohort, "plain", list(zip(splits, fits, strict=True)), study.settings)

    falls = np.mean(result.accuracy, axis=0)
    assert (result.low[falls.argmax()], result.high[falls.argmax()]) == (800, 817.5)
    assert falls.max() > 0.3 > 0.05 > np.abs(np.delete(falls, falls.argmax())).max()
    assert np.mean(result.probability, axis=0).argmax() == falls.argmax()
