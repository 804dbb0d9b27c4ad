import numpy as np
import pytest

from aliquot.analyses import leak_audit
from aliquot.search.candidates import Candidate, Step
from tests.cohorts import cohort_of
from tests.probes import pipeline, probe_of

FOREST = Step("forest", {"n_estimators": 30})
AVERAGE = Candidate("average", "table", members=(pipeline(name="linear"), pipeline(model=FOREST)))


def noise(rows, width):
    return np.random.default_rng(0).normal(size=(rows, width))


def audit(tmp_path, cohort, winner):
    return leak_audit.run(probe_of(tmp_path, cohort, winner, leak_audit=True)).leaks


def test_splitting_by_row_recognises_the_patients(tmp_path):
    owners = np.arange(160) // 4
    cohort = cohort_of(noise(40, 6)[owners] + 0.1 * noise(160, 6), owners % 2, owners)
    by_row, _, oversampled = audit(tmp_path, cohort, pipeline(model=FOREST))
    assert by_row.honest < 0.7 and by_row.leaky > 0.95
    assert oversampled.leaky is None and "equal size" in oversampled.description


@pytest.mark.parametrize("winner", [pipeline(Step("scale"), Step("screen", {"k": 15})), AVERAGE])
def test_selecting_first_finds_signal_in_noise(tmp_path, winner):
    by_row, selected, _ = audit(tmp_path, cohort_of(noise(60, 600), np.arange(60) % 2), winner)
    assert selected.honest < 0.7 and selected.leaky > 0.85
    assert by_row.leaky is None and "one sample" in by_row.description


@pytest.mark.parametrize("winner", [pipeline(Step("scale"), Step("smoteenn"), model=FOREST), AVERAGE])
def test_oversampling_first_finds_signal_in_noise(tmp_path, winner):
    oversampled = audit(tmp_path, cohort_of(noise(150, 10), (np.arange(150) % 5 == 0) * 1), winner)[2]
    assert oversampled.honest < 0.7 and oversampled.leaky > 0.85
