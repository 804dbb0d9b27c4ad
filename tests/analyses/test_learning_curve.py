import pytest
from sklearn.metrics import roc_auc_score

from aliquot.analyses import learning_curve
from tests.cohorts import gaussian_cohort
from tests.probes import probe_of


def test_it_rises_to_the_searchs_own_auc(tmp_path):
    probe = probe_of(tmp_path, gaussian_cohort(80, width=40), learning_curve=True)
    points = learning_curve.run(probe).points
    assert [point.patients for point in points] == [12, 24, 36, 48, 60]
    assert points[-1].estimate.value == pytest.approx(
        roc_auc_score(probe.cohort.labels, probe.raw_out_of_fold[0, :, 1])
    )
    assert points[0].estimate.value < points[-1].estimate.value


def test_a_tiny_cohort_has_each_size_once(tmp_path):
    points = learning_curve.run(probe_of(tmp_path, gaussian_cohort(8), learning_curve=True)).points
    assert [point.patients for point in points] == [6]
