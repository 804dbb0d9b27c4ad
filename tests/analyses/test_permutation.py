from dataclasses import replace

import numpy as np
import pytest

from aliquot.analyses import permutation
from aliquot.search.candidates import Step
from tests.cohorts import cohort_of, gaussian_cohort
from tests.probes import pipeline, probe_of


def test_signal_beats_every_shuffle_and_each_shuffle_chooses_anew(tmp_path):
    rivals = [pipeline(Step("screen", {"k": k}), name=f"top {k}") for k in (1, 2, 4)]
    alone = permutation.run(probe_of(tmp_path, gaussian_cohort(), permutations=9))
    among = permutation.run(probe_of(tmp_path, gaussian_cohort(), rivals=rivals, permutations=9))
    assert alone.p_value == among.p_value == 0.1
    assert np.mean(alone.null) == pytest.approx(0.5, abs=0.08)
    gains = np.subtract(among.null, alone.null)
    assert gains.min() >= 0 and gains.mean() > 0.01


def test_replicates_keep_one_label_and_sites_their_mix():
    cohort = replace(gaussian_cohort(60), sites=np.where(np.arange(120) % 12 < 2, "controls only", "mixed"))
    labels = permutation.shuffled_labels(cohort, np.random.default_rng(0))
    assert (labels[::2] == labels[1::2]).all() and (labels != cohort.labels).mean() > 0.2
    assert labels.sum() == 60 and not labels[cohort.sites == "controls only"].any()


def test_paired_samples_are_swapped_within_their_patient():
    cohort = cohort_of(np.zeros((200, 1)), np.arange(200) % 2, np.arange(200) // 2)
    labels = permutation.shuffled_labels(cohort, np.random.default_rng(0))
    assert (labels[::2] != labels[1::2]).all()
    assert np.mean(labels == cohort.labels) == pytest.approx(0.5, abs=0.15)
