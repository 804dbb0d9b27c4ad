import json
import re
import shutil
from datetime import UTC, datetime

import pytest

from aliquot.tracking.history import PROMOTED, ROLLED_BACK, events, roll_back, set_champion
from aliquot.tracking.registry import Registry
from aliquot_scorer.errors import InputError
from tests.cohorts import study_at


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("registry")


@pytest.fixture
def registry(root, request):
    registry = Registry(study_at(root, study={"name": re.sub(r"\W", "-", request.node.name)[:80]}))
    registry.client.create_registered_model(registry.name)
    for _ in range(4):
        registry.client.create_model_version(registry.name, root.as_uri())
    return registry


def promote(registry, number, why="test"):
    set_champion(registry, number, registry.version_of("champion"), PROMOTED, why)


def test_rollbacks_go_ever_further_back(registry):
    for number in "1324":
        promote(registry, number)

    assert [roll_back(registry, "") for _ in range(3)] == ["2", "3", "1"]
    with pytest.raises(InputError, match="no earlier champion"):
        roll_back(registry, "")


def test_a_version_that_was_rolled_back_does_not_return(registry):
    for number in "12":
        promote(registry, number)
    roll_back(registry, "")
    promote(registry, "3")

    assert roll_back(registry, "") == "1"


def test_an_alias_moved_in_mlflow_is_followed(registry):
    promote(registry, "1")
    registry.client.set_registered_model_alias(registry.name, "champion", "3")
    assert roll_back(registry, "") == "1"

    registry.client.set_registered_model_alias(registry.name, "champion", "3")
    promote(registry, "4")
    assert [roll_back(registry, ""), roll_back(registry, "")] == ["3", "1"]


def test_a_deleted_version_is_passed_over(registry):
    for number in "123":
        promote(registry, number)
    registry.client.delete_model_version(registry.name, "2")

    assert roll_back(registry, "") == "1"


def test_the_record_says_who_when_and_why(registry, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "engineer")
    promote(registry, "2", 'as "agreed" <today>')

    (event,) = events(registry)
    assert (event.version, event.who, event.why, event.replaced) == (
        "2",
        "engineer",
        'as "agreed" <today>',
        None,
    )
    assert event.when.endswith("+00:00")


def test_a_promotion_judged_against_a_former_champion_is_refused(registry):
    promote(registry, "1")
    with pytest.raises(InputError, match="just made version 1 the champion"):
        set_champion(registry, "2", None, PROMOTED, "test")


def as_release_one(registry, number, action=PROMOTED):
    """A move as Aliquot 0.1.0 recorded it: one tag, of the version."""
    now, replaced = datetime.now(UTC), registry.version_of("champion")
    record = {"action": action, "who": "a", "when": now.isoformat(), "why": "test", "replaced": replaced}
    key = now.strftime("%Y-%m-%d %H.%M.%S.%f champion")
    registry.client.set_model_version_tag(registry.name, number, key, json.dumps(record))
    registry.client.set_registered_model_alias(registry.name, "champion", number)


def spoil(registry, number, text):
    """Edit the version's latest tag, or with None delete it."""
    key = max(registry.resolve(number).tags)
    if text is None:
        registry.client.delete_model_version_tag(registry.name, number, key)
    else:
        registry.client.set_model_version_tag(registry.name, number, key, text)


either_release = pytest.mark.parametrize("move", [promote, as_release_one], ids=["new", "old"])


@either_release
def test_a_copy_never_was_champion(registry, move):
    for number in "12":
        move(registry, number)
    copy = registry.client.copy_model_version(f"models:/{registry.name}/1", registry.name)

    assert copy.tags
    assert [event.version for event in events(registry)] == ["1", "2"]
    assert roll_back(registry, "") == "1"


@either_release
def test_a_copy_from_another_name_brings_no_history(registry, root, move):
    move(registry, "1")
    other = Registry(study_at(root, study={"name": f"{registry.name} in use"}))
    for _ in range(2):
        other.client.copy_model_version(f"models:/{registry.name}/1", other.name)
    promote(other, "2")

    with pytest.raises(InputError, match="no earlier champion"):
        roll_back(other, "")


@either_release
@pytest.mark.parametrize("text", [None, "", "approved", "[1]", '{"why": 1}'], ids=range(5))
def test_a_spoilt_tag_loses_no_champion(registry, move, text):
    for number in "123":
        move(registry, number)
    spoil(registry, "2", text)

    assert [roll_back(registry, ""), roll_back(registry, "")] == ["2", "1"]


def test_an_old_rollback_whose_tag_is_spoilt_stays_one(registry):
    for number in "12":
        as_release_one(registry, number)
    as_release_one(registry, "1", ROLLED_BACK)
    spoil(registry, "1", "a note")

    with pytest.raises(InputError, match="no earlier champion"):
        roll_back(registry, "")


def test_either_tag_may_be_rewritten_once_a_move_has_sealed_the_old_ones(registry):
    as_release_one(registry, "1")
    promote(registry, "2")
    before = events(registry)

    spoil(registry, "1", json.dumps({"action": PROMOTED, "who": "b", "why": "", "replaced": "4"}))
    key, text = max(registry.tags().items())
    registry.client.set_registered_model_tag(
        registry.name, key, text.replace('"version":"2"', '"version":"4"')
    )

    assert '"version":"4"' in registry.tags()[key]
    assert events(registry) == before


@pytest.mark.parametrize("leaves_a_file", [False, True])
def test_a_deleted_store_is_made_anew(tmp_path, leaves_a_file):
    study = study_at(tmp_path)
    Registry(study).client.create_registered_model("study", {"from": "before"})
    shutil.rmtree(tmp_path / ".aliquot")
    if leaves_a_file:  # as Aliquot 0.1.0 did
        (tmp_path / ".aliquot/mlflow").mkdir(parents=True)
        (tmp_path / ".aliquot/mlflow/mlflow.db").touch()

    Registry(study).client.create_registered_model("study", {"from": "after"})

    assert Registry(study).tags() == {"from": "after"}
