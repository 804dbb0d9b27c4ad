"""The evidence on real cohorts, with quick models."""

import numpy as np
import pytest

from aliquot.analyses import leak_audit
from aliquot.analyses.sites import compute as sites
from aliquot.cohort.build import read_cohort
from aliquot.cohort.folds import Split, patient_folds, splits_of
from aliquot.evidence.patients import Patients
from aliquot.search.candidates import Step
from aliquot.study.settings import Decision
from aliquot.targets.classes.auc import pooled_auc
from aliquot.targets.classes.rule import Rule
from aliquot_scorer.targets.classes import conformal_sets
from tests.cohorts import study_at
from tests.probes import pipeline, probe_of

pytestmark = pytest.mark.cohorts

STANDARD = Step("impute"), Step("scale"), Step("one-hot")
DATA = {
    "xi-thyroid": {"path": "thyroid_clean.csv", "label": "mal", "patient": "id"},
    "thyroid-recurrence": {"path": "Thyroid_Diff.csv", "label": "Recurred"},
    "mice-protein": {
        "path": "Data_Cortex_Nuclear.csv",
        "label": "Genotype",
        "patient": "MouseID",
        "patient_pattern": "^([^_]+)_",
        "exclude": ["class", "Treatment", "Behavior"],
    },
    "alzheimer-csf": {
        "path": "Alzheimer.xlsx",
        "kind": "omics",
        "label": "_primary biochemical AD classification",
        "site": "_collection site",
        "exclude": ["_*"],
    },
}


def real_probe(cohorts, tmp_path, name, *steps, stress=None, **options):
    data = DATA[name] | {"path": str(cohorts / name / DATA[name]["path"])}
    cohort = read_cohort(study_at(tmp_path, data=data))
    return probe_of(
        tmp_path, cohort, pipeline(*steps, view=next(iter(cohort.views)), **options), **stress or {}
    )


def test_smoteenn_before_the_split_gives_the_published_figure(cohorts, tmp_path):
    steps, forest = (Step("scale"), Step("smoteenn")), Step("forest")
    probe = real_probe(cohorts, tmp_path, "xi-thyroid", *steps, model=forest, stress={"leak_audit": True})
    leak = leak_audit.run(probe).leaks[2]
    assert leak.leaky > 0.98 and leak.honest == pytest.approx(0.84, abs=0.02)


def test_the_proteomes_fail_at_a_new_site(cohorts, tmp_path):
    probe = real_probe(cohorts, tmp_path, "alzheimer-csf", *STANDARD)
    assert sites.run(probe).pooled.value < pooled_auc(probe.raw_out_of_fold, probe.cohort.labels) - 0.1


@pytest.mark.parametrize("name", DATA)
def test_sets_hold_each_class_of_held_out_patients(cohorts, tmp_path, name):
    probe = real_probe(cohorts, tmp_path, name, *STANDARD)
    labels, groups = probe.cohort.labels, probe.cohort.groups
    outer = splits_of(probe.search.folds)
    held_out, covered = probe.raw_out_of_fold[0], np.empty(len(labels), dtype=bool)
    for train, test in outer:
        inner = splits_of(patient_folds(labels[train], groups[train], 5, 1, 0))
        raw = probe.held_out(probe.winner, [Split(train[each.train], train[each.test]) for each in inner], "")
        rule = Rule.fit(raw[None], Patients(labels, groups, 2), train, Decision())
        sets = conformal_sets(rule.calibration.apply(held_out[test]), rule.cutoffs)
        covered[test] = sets[np.arange(len(test)), labels[test]]
    assert min(covered[labels == 0].mean(), covered[labels == 1].mean()) >= 0.85
