"""Log a study's result to MLflow: one run, its candidates as child runs, and its model."""

import json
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
from mlflow.exceptions import MlflowException

from aliquot.runtime.store import digest, file_digest, files_digest, files_in
from aliquot.study.folder import StudyFolder
from aliquot.tracking.client import user
from aliquot.tracking.failures import plain_failures
from aliquot.tracking.lineage import lineage
from aliquot.tracking.location import local_artifacts, server_uri
from aliquot.tracking.model_folder import add_bundle
from aliquot.tracking.registry import METRICS_FILE, RESULT_TAG, Registry

_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # or the UI opens on LLM traces
_REPORT_TAG = "report"
_WRITER_TAG = "writer"
_LONGEST_LOGGING = 3600  # seconds


def result_hash(study: StudyFolder) -> str:
    return digest(files_digest(files_in(study.bundle), study.bundle), file_digest(study.metrics))


def _report_hash(study: StudyFolder) -> str:
    figures = study.shareable_figures
    return digest(file_digest(study.shareable_report), files_digest(files_in(figures), figures))


@plain_failures()
def log_run(registry: Registry) -> Run:
    """The finished run of the study's present result and report, logged now unless it is there already."""
    client, study, result = registry.client, registry.study, result_hash(registry.study)
    experiment = _experiment(registry)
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
        tags = {RESULT_TAG: result, _REPORT_TAG: report, **lineage(study)}
        run_id = _start(registry, experiment, f"{metrics['winner']} {result[:8]}", tags)
        try:
            _fill(registry, experiment, run_id, metrics)
            study.confirm_inputs()  # what was just logged is what made the result
            client.set_terminated(run_id)
        finally:
            _close_abandoned(registry, experiment)
        return client.get_run(run_id)


def _experiment(registry: Registry) -> str:
    client = registry.client
    if (experiment := client.get_experiment_by_name(registry.name)) is None:
        try:
            return client.create_experiment(
                registry.name, None if server_uri() else local_artifacts(registry.study), _EXPERIMENT_TAGS
            )
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
            return _experiment(registry)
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


def _fill(registry: Registry, experiment: str, run_id: str, metrics: Mapping[str, Any]) -> None:
    client, study = registry.client, registry.study
    sections = study.settings.model_dump(mode="json", exclude={"compute", "gates"})
    params = {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}
    _log(registry, run_id, params | {"winner": metrics["winner"]}, metrics)
    for name, params, scores in _candidates(study):
        child = _start(registry, experiment, name, {"mlflow.parentRunId": run_id})
        _log(registry, child, params, scores)
        client.set_terminated(child)
    client.log_text(run_id, study.shareable_report.read_text(encoding="utf-8"), "report.html")
    for file in (study.params, study.metrics):
        client.log_artifact(run_id, str(file))
    client.log_artifacts(run_id, str(study.shareable_figures), "figures")
    model_id = client.create_logged_model(experiment, "model", run_id).model_id
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        shutil.copytree(study.tracked_model, folder, ignore=shutil.ignore_patterns("__pycache__"))
        add_bundle(folder, study.bundle)
        shutil.copyfile(study.metrics, folder / METRICS_FILE)
        client.log_model_artifacts(model_id, str(folder))
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])


def _candidates(study: StudyFolder) -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Each candidate's name, settings and scores."""
    from aliquot.search.result import SearchResult
    from aliquot.targets.classes.assessment import Assessment

    search = SearchResult.load(study.search)
    described = []
    for row in Assessment.load(study.assessment).leaderboard:
        candidate = search.candidate(row.name)
        params: dict[str, Any] = {"view": candidate.view}
        if candidate.model is None:
            params["members"] = [member.name for member in candidate.members]
        else:
            params["steps"] = [{step.name: step.params} for step in candidate.steps]
            params["model"] = candidate.model.name
            params |= {f"model.{key}": value for key, value in candidate.model.params.items()}
        described.append((row.name, params, {"auc": row.estimate.value, "auc_within_folds": row.within_fold}))
    return described


def _log(registry: Registry, run_id: str, params: Mapping[str, Any], metrics: Mapping[str, Any]) -> None:
    now = int(time.time() * 1000)
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in params.items()}
    numbers = {key: value for key, value in metrics.items() if isinstance(value, int | float)}
    registry.client.log_batch(
        run_id,
        [Metric(_key(key), value, now, 0) for key, value in numbers.items()],
        [Param(_key(key), text[:6000]) for key, text in texts.items()],
    )


def _key(name: str) -> str:
    """MLflow takes few characters in a key, and none that could be read as a path."""
    return re.sub(r"[^\w .-]|^\.|\.\.", lambda found: f"_{ord(found[0][0]):x}_", name)[:250]
