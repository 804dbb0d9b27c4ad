"""Make a logged run's model a version, under a number that stands for no other model."""

import re
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Run

from aliquot.tracking.failures import plain_failures
from aliquot.tracking.numbers import Numbers, mark, record, recorded_numbers
from aliquot.tracking.races import unless_it_exists
from aliquot.tracking.registry import CHALLENGER, PENDING_TAG, RESULT_TAG, Registry
from aliquot.tracking.run_table import CRITERION_TAG, relabelled


@plain_failures()
def register(registry: Registry, run: Run, metrics: Mapping[str, Any]) -> tuple[str, bool]:
    """Make the run's model the challenger. Returns its version, and whether that is new."""
    result, numbers = run.data.tags[RESULT_TAG], recorded_numbers(registry.study)
    # A model whose number a colleague has used too gets another.
    held = [
        version.number
        for version in registry.versions()
        if version.tags.get(RESULT_TAG) == result
        and numbers.get(int(version.number), set()) <= {mark(result)}
    ]
    number = held[0] if held else _create(registry, run, numbers, metrics)
    if int(number) not in numbers:  # so a run that registers nothing leaves git alone
        _record_all(registry, numbers)
    # A changed report makes a new run, and no new version.
    registry.client.set_model_version_tag(registry.name, number, "latest_run", run.info.run_id)
    registry.client.update_run(run.info.run_id, name=relabelled(run.info.run_name, f"v{number}"))
    registry.client.set_registered_model_alias(registry.name, CHALLENGER, number)
    return number, not held


def _create(registry: Registry, run: Run, numbers: Numbers, metrics: Mapping[str, Any]) -> str:
    """MLflow only counts upwards, so other models' numbers are used up by versions that are then deleted."""
    client = registry.client
    with unless_it_exists():
        client.create_registered_model(registry.name)
    tags = {key: value for key, value in run.data.tags.items() if key.startswith("aliquot.")}
    criterion = run.data.tags.get(CRITERION_TAG, "auc")  # a run of Aliquot 0.1.0 has no such tag
    headline = "winner", criterion, f"{criterion}_low", f"{criterion}_high"
    tags |= {key: str(metrics[key]) for key in headline} | {PENDING_TAG: "true"}
    (model,) = client.search_logged_models([run.info.experiment_id], f"source_run_id = '{run.info.run_id}'")
    while True:
        # Not `models:/ID`, which MLflow's SQL store would look up in the default store, not in this one.
        version = client.create_model_version(
            registry.name, model.artifact_location, run.info.run_id, tags, model_id=model.model_id
        )
        number = int(version.version)
        if number > max(numbers, default=0) or numbers.get(number) == {mark(tags[RESULT_TAG])}:
            client.delete_model_version_tag(registry.name, str(number), PENDING_TAG)
            return str(number)
        client.delete_model_version(registry.name, str(number))


def _record_all(registry: Registry, numbers: Numbers) -> None:
    """With the new version go any that the record lacks, such as those of Aliquot 0.1.0."""
    for version in registry.versions():
        result = version.tags.get(RESULT_TAG, "")
        if re.fullmatch("[0-9a-f]{64}", result) and mark(result) not in numbers.get(int(version.number), ()):
            record(registry.study, version.number, result)
