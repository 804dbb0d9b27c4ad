import numpy as np

from aliquot.analyses import stability
from aliquot.search.candidates import Candidate, Step
from tests.cohorts import cohort_of, gaussian_cohort
from tests.probes import pipeline, probe_of

SCREEN = Step("screen", {"k": 3})


def test_real_markers_are_stable_and_noise_is_not(tmp_path):
    cohort = gaussian_cohort(100, width=300)
    [real] = stability.run(probe_of(tmp_path, cohort, pipeline(SCREEN))).selections
    assert (real.stability, real.offered, real.shares) == (1, 300, {"x0": 1, "x1": 1, "x2": 1})
    noise = cohort_of(cohort.views["table"].matrix[:, 3:], cohort.labels)
    assert stability.run(probe_of(tmp_path, noise, pipeline(SCREEN))).selections[0].stability < 0.6


def test_it_reads_the_search_and_fits_nothing(tmp_path, monkeypatch):
    members = pipeline(SCREEN), pipeline(SCREEN, model=Step("lda")), pipeline()
    probe = probe_of(tmp_path, gaussian_cohort(), Candidate("average", "table", members=members))
    monkeypatch.setattr("aliquot.search.engine.fit_split", None)
    assert [selection.sizes for selection in stability.run(probe).selections] == [[3, 3, 3, 3]]


def test_ratios_are_counted_among_the_ratios_offered(tmp_path):
    cohort = gaussian_cohort(width=6)
    cohort = cohort_of(np.exp(cohort.views["table"].matrix), cohort.labels)
    [selection] = stability.run(probe_of(tmp_path, cohort, pipeline(Step("ratios"), SCREEN))).selections
    assert selection.offered >= 15 and all("/" in name for name in selection.shares)


def test_a_winner_that_selects_nothing(tmp_path):
    assert stability.run(probe_of(tmp_path, gaussian_cohort())) is None
