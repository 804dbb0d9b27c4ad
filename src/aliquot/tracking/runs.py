"""Log a study's result to MLflow: one run, its candidates as child runs, and its model."""

import json
import os
import platform
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow.entities import LoggedModelOutput, Metric, Param, Run

from aliquot.runtime.store import digest, file_digest, files_digest, files_in
from aliquot.study.folder import StudyFolder
from aliquot.targets import target_of
from aliquot.targets.base import Target
from aliquot.tracking.candidate_runs import candidate_runs
from aliquot.tracking.client import user
from aliquot.tracking.datasets import dataset_inputs
from aliquot.tracking.descent import PARENT_NUMBER_TAG, TRAINED_TAG, trained_result
from aliquot.tracking.failures import plain_failures
from aliquot.tracking.lineage import DATA_TAG, lineage
from aliquot.tracking.location import local_artifacts, server_uri
from aliquot.tracking.model_folder import BUNDLE
from aliquot.tracking.races import again_after
from aliquot.tracking.registry import METRICS_FILE, PARENT_TAG, RESULT_TAG, WITHDRAWN_TAG, Registry, Version
from aliquot.tracking.run_table import CRITERION_TAG, STANDING_TAG, last_run, run_name, save_view
from aliquot.tracking.transfer import upload_model
from aliquot_scorer.bundle import CARD, read_bundle

_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # or the UI opens on LLM traces
_REPORT_TAG = "report"
_WRITER_TAG = "writer"
_NOTE_TAG = "mlflow.note.content"
_STUDY_NOTE = "Quote these figures: they allow for the choice of the winner. The artifacts hold the report."
_CANDIDATE_NOTE = "One candidate's cross-validated score, with no allowance for choosing among them."
_LONGEST_LOGGING = 3600  # seconds


def result_hash(study: StudyFolder) -> str:
    return _result_hash(study.bundle, study.metrics)


def _result_hash(bundle: Path, metrics: Path) -> str:
    return digest(files_digest(files_in(bundle), bundle), file_digest(metrics))


def _report_hash(study: StudyFolder) -> str:
    figures = study.shareable_figures
    return digest(file_digest(study.shareable_report), files_digest(files_in(figures), figures))


@plain_failures()
def log_run(registry: Registry) -> Run:
    """The finished run of the study's present result and report, logged now unless it is there already."""
    client, study, result = registry.client, registry.study, result_hash(registry.study)
    experiment = experiment_of(registry)
    study.private.mkdir(exist_ok=True)
    with FileLock(study.private / "logging.lock"):
        _close_abandoned(registry, experiment)
        report = _report_hash(study)
        finished = (
            f"tags.`{RESULT_TAG}` = '{result}' and tags.{_REPORT_TAG} = '{report}' and status = 'FINISHED'"
        )
        for run in client.search_runs([experiment], finished):
            return client.get_run(run.info.run_id)
        metrics = json.loads(study.metrics.read_text(encoding="utf-8"))
        target = target_of(read_bundle(study.bundle).manifest.target)
        tags = {RESULT_TAG: result, _REPORT_TAG: report, **lineage(study)}
        tags |= {CRITERION_TAG: target.figures.headline, _NOTE_TAG: _STUDY_NOTE}
        params = _as_params(_settings(study) | {"winner": metrics["winner"]})
        label = os.environ.get("DVC_EXP_NAME") or result[:8]  # until it has a version's number
        name = run_name(label, params, tags, last_run(client, experiment))
        run_id = _start(registry, experiment, name, tags)
        try:
            log_values(registry, run_id, params, metrics)
            client.log_inputs(run_id, dataset_inputs(study, tags[DATA_TAG], metrics))
            _log_candidates(registry, experiment, run_id, target)
            _log_files(registry, experiment, run_id)
            study.confirm_inputs()  # what was just logged is what made the result
            client.set_terminated(run_id)
        finally:
            _close_abandoned(registry, experiment)
        save_view(client, experiment)
        return client.get_run(run_id)


@plain_failures()
def log_recalibration(registry: Registry, parent: Version, folder: Path, source: str) -> Run:
    """The finished run of a recalibration's model folder, logged now unless it is there already."""
    client, experiment, bundle = registry.client, experiment_of(registry), folder / BUNDLE
    result = _result_hash(bundle, folder / METRICS_FILE)
    with FileLock(registry.study.private / "logging.lock"):
        for run in client.search_runs(
            [experiment], f"tags.`{RESULT_TAG}` = '{result}' and status = 'FINISHED'"
        ):
            return client.get_run(run.info.run_id)
        metrics = json.loads((folder / METRICS_FILE).read_text(encoding="utf-8"))
        tags = {
            RESULT_TAG: result,
            PARENT_TAG: parent.tags.get(RESULT_TAG, ""),
            PARENT_NUMBER_TAG: parent.number,
            TRAINED_TAG: trained_result(parent),
            CRITERION_TAG: target_of(read_bundle(bundle).manifest.target).figures.headline,
            _NOTE_TAG: f"Version {parent.number}, recalibrated on {source}. The artifacts hold its card.",
        }
        tags |= {key: value for key, value in parent.tags.items() if key == WITHDRAWN_TAG}
        name = f"{result[:8]} {metrics['winner']}: v{parent.number} recalibrated"
        run_id = _start(registry, experiment, name, tags)
        try:
            log_values(registry, run_id, {"winner": metrics["winner"], "recalibrated on": source}, metrics)
            for file in (bundle / CARD, folder / METRICS_FILE):
                client.log_artifact(run_id, str(file))
            _log_model(registry, experiment, run_id, folder)
            client.set_terminated(run_id)
        finally:
            _close_abandoned(registry, experiment)
        return client.get_run(run_id)


@again_after("RESOURCE_ALREADY_EXISTS", "RESOURCE_DOES_NOT_EXIST")  # a colleague has just made or restored it
def experiment_of(registry: Registry) -> str:
    client = registry.client
    if (experiment := client.get_experiment_by_name(registry.name)) is None:
        artifacts = None if server_uri() else local_artifacts(registry.study)
        return client.create_experiment(registry.name, artifacts, _EXPERIMENT_TAGS)
    if experiment.lifecycle_stage == "deleted":  # its name stays taken
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def _start(registry: Registry, experiment: str, name: str, tags: dict[str, str]) -> str:
    tags = tags | {_WRITER_TAG: _writer(registry.study), "mlflow.user": user()}
    return registry.client.create_run(experiment, tags=tags, run_name=name).info.run_id


def _writer(study: StudyFolder) -> str:
    return digest(platform.node(), str(study.private))[:16]


def _close_abandoned(registry: Registry, experiment: str) -> None:
    """End the runs of a killed process: this folder's, whose lock is held, and anyone's old ones."""
    for run in registry.client.search_runs([experiment], "status = 'RUNNING'"):
        is_old = time.time() - run.info.start_time / 1000 > _LONGEST_LOGGING
        writer = run.data.tags.get(_WRITER_TAG)
        if writer == _writer(registry.study) or (writer and is_old):
            registry.client.set_terminated(run.info.run_id, "KILLED")


def _settings(study: StudyFolder) -> dict[str, Any]:
    sections = study.settings.model_dump(mode="json", exclude={"compute", "gates"})
    return {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}


def _log_candidates(registry: Registry, experiment: str, run_id: str, target: Target) -> None:
    for candidate in candidate_runs(registry.study, target):
        tags = {"mlflow.parentRunId": run_id, STANDING_TAG: candidate.standing, _NOTE_TAG: _CANDIDATE_NOTE}
        child = _start(registry, experiment, candidate.name, tags)
        log_values(registry, child, _as_params(candidate.params), candidate.metrics)
        registry.client.set_terminated(child, candidate.status)


def _log_files(registry: Registry, experiment: str, run_id: str) -> None:
    from aliquot.tracking.logged_model import write_logged_model  # slow to import, and seldom needed

    client, study = registry.client, registry.study
    client.log_text(run_id, study.shareable_report.read_text(encoding="utf-8"), "report.html")
    for file in (study.params, study.metrics):
        client.log_artifact(run_id, str(file))
    client.log_artifacts(run_id, str(study.shareable_figures), "figures")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        write_logged_model(study.tracked_model, study.bundle, folder)
        shutil.copyfile(study.metrics, folder / METRICS_FILE)
        _log_model(registry, experiment, run_id, folder)


def _log_model(registry: Registry, experiment: str, run_id: str, folder: Path) -> None:
    client = registry.client
    model_id = client.create_logged_model(experiment, "model", run_id).model_id
    upload_model(client, model_id, folder)
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])


def _as_params(values: Mapping[str, Any]) -> dict[str, str]:
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in values.items()}
    return {metric_key(key): text[:6000] for key, text in texts.items()}


def log_values(
    registry: Registry, run_id: str, params: Mapping[str, str], metrics: Mapping[str, Any]
) -> None:
    now = int(time.time() * 1000)
    numbers = {key: value for key, value in metrics.items() if isinstance(value, int | float)}
    registry.client.log_batch(
        run_id,
        [Metric(metric_key(key), value, now, 0) for key, value in numbers.items()],
        [Param(key, text) for key, text in params.items()],
    )


def metric_key(name: str) -> str:
    """MLflow takes few characters in a key, and none that could be read as a path."""
    return re.sub(r"[^\w .-]|^\.|\.\.", lambda found: f"_{ord(found[0][0]):x}_", name)[:250]
