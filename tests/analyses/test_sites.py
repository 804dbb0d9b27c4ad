from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from aliquot.analyses.sites import compute as sites
from aliquot.study.settings import Decision
from tests.cohorts import cohort_of, gaussian_cohort
from tests.probes import probe_of


def test_a_site_that_reads_high_is_exposed(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(150) % 2
    names = np.array(["A", "B", "C"])[np.arange(150) // 50]
    matrix = rng.normal(size=(150, 1)) + (2.5 * labels + 4 * (names == "C"))[:, None]
    probe = probe_of(tmp_path, replace(cohort_of(matrix, labels), sites=names))
    found = sites.run(probe)
    model, splitter = LogisticRegression(), LeaveOneGroupOut()
    expected = cross_val_predict(model, matrix, labels, groups=names, cv=splitter, method="predict_proba")
    assert found.pooled.value == pytest.approx(roc_auc_score(labels, expected[:, 1]), abs=0.01)
    assert found.pooled.high < 0.9 < found.mean
    calls = sites.site_calls(found, probe.cohort, probe.raw_out_of_fold, Decision(), 0)
    assert calls.by_site["C"].metrics["specificity"].high < 0.3
    assert calls.pooled.samples == 150


def test_a_site_that_holds_a_whole_class_is_skipped(tmp_path):
    cohort = gaussian_cohort(classes=3)
    names = np.where(cohort.labels == 2, "referral", np.where(np.arange(80) < 40, "north", "south"))
    probe = probe_of(tmp_path, replace(cohort, sites=names))
    found = sites.run(probe)
    assert list(found.skipped) == ["referral"] and found.pooled.low < found.pooled.value
    assert list(sites.site_calls(found, probe.cohort, probe.raw_out_of_fold, Decision(), 0).by_site) == [
        "north",
        "south",
    ]


def test_sites_that_are_the_label_give_no_figure(tmp_path):
    cohort = gaussian_cohort()
    probe = probe_of(tmp_path, replace(cohort, sites=cohort.labels.astype(str)))
    found = sites.run(probe)
    assert found.pooled is None and len(found.skipped) == 2
    assert sites.site_calls(found, probe.cohort, probe.raw_out_of_fold, Decision(), 0) is None


@pytest.mark.parametrize("count", [3, 45])
def test_neither_a_site_nor_its_patients_are_trained_on(count):
    cohort = replace(gaussian_cohort(90), sites=((np.arange(180) + 1) * count // 181).astype(str))
    splits = sites.site_splits(cohort)
    assert len(splits) == min(count, sites.MOST_FITS)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(180))
    for train, test in splits:
        assert not any(set(each[train]) & set(each[test]) for each in (cohort.sites, cohort.patients))
