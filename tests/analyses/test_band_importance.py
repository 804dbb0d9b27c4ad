import numpy as np
import pytest

from aliquot.analyses.probe import Probe
from aliquot.cohort.folds import patient_folds
from aliquot.kinds.spectra.analyses.band_importance.compute import run
from aliquot.search.candidates import Candidate, Step
from aliquot.search.engine import Engine
from aliquot.search.result import search
from tests.probes import knowing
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
    candidate = Candidate("c", "plain", parts[:-1], parts[-1])
    found = search(Engine(cohort, study), [candidate], patient_folds(cohort.labels, cohort.groups, 3, 1, 0))

    result = run(knowing(Probe(study), cohort=cohort, search=found, winner=candidate))

    falls = np.mean(result.accuracy, axis=0)
    assert (result.low[falls.argmax()], result.high[falls.argmax()]) == (800, 817.5)
    assert falls.max() > 0.3 > 0.05 > np.abs(np.delete(falls, falls.argmax())).max()
    assert np.mean(result.probability, axis=0).argmax() == falls.argmax()
