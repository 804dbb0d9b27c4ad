"""The recipe's candidates on its simulated cohort."""

from aliquot.cohort.build import read_cohort
from aliquot.cohort.folds import patient_folds
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.study.folder import StudyFolder
from aliquot.targets.classes.auc import pooled_auc
from tests.story import assert_one_story, quickly_staged
from tests.studies import aliquot

SMALL_FAMILY = {
    "steps": ["impute", {"try": ["none", {"screen": {"k": 10}}]}, "scale", "one-hot"],
    "models": [{"network": {"hidden": [16], "epochs": 3}}],
}


def made(folder, *options):
    aliquot("init", folder, "--recipe", "clinical-ann", "--set", "compute.jobs=1", *options)
    study = StudyFolder(folder)
    cohort = read_cohort(study)
    return study, cohort, plan(cohort, study.settings.candidates)


def test_the_papers_protocol_is_six_networks_of_its_shape_and_schedule(tmp_path):
    study, _, (*candidates, _) = made(tmp_path / "study", "--paper")
    varied = {
        tuple(s.name for s in each.steps if s.name.startswith(("screen", "smote"))) for each in candidates
    }
    assert varied == {
        (*one, *other) for one in ((), ("screen",)) for other in ((), ("smote",), ("smoteenn",))
    }
    network = candidates[0].model.build()
    assert (network.hidden, network.epochs, network.batch_size) == ([512, 256, 128, 64, 32], 100, 10)
    assert (len(candidates), study.settings.validation.folds) == (6, 10)


def test_every_candidate_learns_the_demo(tmp_path):
    study, cohort, candidates = made(tmp_path / "study")
    result = search(Engine(cohort, study), candidates, patient_folds(cohort.labels, cohort.groups, 2, 1, 0))
    assert not result.failures
    assert min(pooled_auc(each, cohort.labels) for each in result.raw) > 0.7


def test_the_report_the_card_the_metrics_and_mlflow_tell_one_story(tmp_path):
    study = quickly_staged(tmp_path / "study", "clinical-ann", {"candidates.families": [SMALL_FAMILY]})
    assert_one_story(study)
