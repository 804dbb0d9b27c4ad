"""Version numbers across clones, deleted stores and merges, with real git and MLflow."""

import json
import shutil

import pytest

from aliquot.runtime.store import digest
from aliquot.tracking.registration import register
from aliquot.tracking.registry import RESULT_TAG, Registry
from aliquot_scorer.errors import InputError
from tests.cohorts import study_at
from tests.studies import command, commit

IDENTITY = ("-c", "user.name=test", "-c", "user.email=test@localhost")


def registered(folder, model):
    """The number that this model gets here."""
    registry = Registry(study_at(folder))
    folder.joinpath("results").mkdir(exist_ok=True)
    registry.study.metrics.write_text(json.dumps({"winner": model, "auc": 1, "auc_low": 1, "auc_high": 1}))
    run = registry.client.create_run("0", tags={RESULT_TAG: digest(model)})
    registry.client.create_logged_model("0", "model", run.info.run_id)
    return register(registry, run, json.loads(registry.study.metrics.read_text()))[0]


@pytest.fixture(scope="module")
def _first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbers")
    command("git", "init", folder)
    (folder / ".gitignore").write_text(".aliquot\nresults\nmlruns\n")
    for model in "ab":
        registered(folder, model)
        commit(folder)
    return folder


@pytest.fixture
def first(_first, tmp_path):
    return shutil.copytree(_first, tmp_path / "first")


@pytest.fixture
def clone(first, tmp_path):
    command("git", "clone", first, tmp_path / "clone")
    return tmp_path / "clone"


def test_a_clone_keeps_known_numbers_and_gives_new_ones(clone):
    assert registered(clone, "b") == "2"
    assert not command("git", "status", "--porcelain", cwd=clone).stdout
    assert [registered(clone, model) for model in "cb"] == ["3", "2"]
    with pytest.raises(InputError, match=r"lacks versions that the study has had \(1\)"):
        Registry(study_at(clone)).resolve("1")


def test_an_old_commit_knows_the_later_numbers(clone):
    command("git", "checkout", "HEAD~", cwd=clone)

    assert registered(clone, "c") == "3"


def test_a_deleted_store_reuses_no_number_though_nothing_was_committed(first):
    registered(first, "c")
    shutil.rmtree(first / ".aliquot")

    assert registered(first, "d") == "4"


def test_colleagues_who_used_one_number_are_told_after_the_merge(first, clone, caplog):
    for folder, model in ((first, "c"), (clone, "d")):
        assert registered(folder, model) == "3"
        commit(folder)
    command("git", *IDENTITY, "pull", "--no-rebase", "--no-edit", cwd=clone)
    registry = Registry(study_at(clone))

    registry.resolve("3")

    assert f"also given to {digest('c')[:16]}" in caplog.text
    assert registered(clone, "d") == "4"
    assert not registry.clash(registry.resolve("challenger"))


def test_a_registry_without_a_record_gains_one_and_keeps_its_numbers(first):
    for folder in (".git", "versions"):
        shutil.rmtree(first / folder)

    assert registered(first, "b") == "2"
    assert sorted(file.name[:8] for file in (first / "versions").iterdir()) == ["study-v1", "study-v2"]
