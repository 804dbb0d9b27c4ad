"""A colleague writes the same record after MLflow has looked for it, and before it adds it."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
from mlflow.exceptions import MlflowException
from sqlalchemy import event
from sqlalchemy.orm import Session

from aliquot.tracking.datasets import _input
from aliquot.tracking.location import local_database
from aliquot.tracking.registry import Registry
from aliquot.tracking.runs import experiment_of
from tests.cohorts import study_at


@pytest.fixture
def registry(tmp_path):
    registry = Registry(study_at(tmp_path))
    registry.client.create_registered_model(registry.name)
    for _ in range(2):
        registry.client.create_model_version(registry.name, tmp_path.as_uri())
    return registry


@contextmanager
def in_between(colleague):
    waiting = [colleague]

    def interrupt(*_):
        if waiting:
            waiting.pop()()

    event.listen(Session, "before_flush", interrupt)
    try:
        yield
    finally:
        event.remove(Session, "before_flush", interrupt)
    assert not waiting


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (
            lambda client, _, value: client.set_experiment_tag("0", "key", value),
            lambda client, _: client.get_experiment("0").tags["key"],
        ),
        (
            lambda client, name, value: client.set_registered_model_tag(name, "key", value),
            lambda client, name: client.get_registered_model(name).tags["key"],
        ),
        (
            lambda client, name, value: client.set_model_version_tag(name, "1", "key", value),
            lambda client, name: client.get_model_version(name, "1").tags["key"],
        ),
        (
            lambda client, name, value: client.set_registered_model_alias(name, "challenger", value),
            lambda client, name: str(client.get_registered_model(name).aliases["challenger"]),
        ),
    ],
    ids=["experiment's tag", "model's tag", "version's tag", "alias"],
)
def test_the_later_value_stands(registry, write, read):
    with in_between(lambda: write(registry.client, registry.name, "1")):
        write(registry.client, registry.name, "2")

    assert read(registry.client, registry.name) == "2"


def test_both_runs_get_the_cohort(registry):
    client = registry.client
    ours, theirs = (client.create_run("0").info.run_id for _ in range(2))
    inputs = [_input("cohort", "data/cohort.csv", "hash", {}, "training")]

    with in_between(lambda: client.log_inputs(theirs, inputs)):
        client.log_inputs(ours, inputs)

    assert [len(client.get_run(run).inputs.dataset_inputs) for run in (ours, theirs)] == [1, 1]


def test_both_get_one_new_experiment(registry):
    theirs = []

    with in_between(lambda: theirs.append(experiment_of(registry))):
        ours = experiment_of(registry)

    assert theirs == [ours]


def test_both_may_restore_the_experiment(registry, monkeypatch):
    client, experiment = registry.client, experiment_of(registry)
    client.delete_experiment(experiment)
    restore = client.restore_experiment
    monkeypatch.setattr(client, "restore_experiment", lambda which: (restore(which), restore(which)))

    assert experiment_of(registry) == experiment
    assert client.get_experiment(experiment).lifecycle_stage == "active"


def test_a_write_that_keeps_failing_gives_the_stores_own_error(registry):
    with closing(sqlite3.connect(local_database(registry.study))) as database:
        database.execute(
            "CREATE TRIGGER closed BEFORE INSERT ON experiment_tags BEGIN SELECT RAISE(ABORT, 'closed'); END"
        )

    with pytest.raises(MlflowException, match="closed"):
        registry.client.set_experiment_tag("0", "key", "value")
