"""MLflow's UI on a study's own store, and the addresses of its pages."""

import errno
import os
import socket
import time
from collections.abc import Callable
from threading import Thread
from urllib.parse import quote

from aliquot.study.folder import StudyFolder
from aliquot.tracking.location import local_artifacts
from aliquot_scorer.errors import InputError

_HOST = "127.0.0.1"
_FOR_MODELS = "workflowType=machine_learning"  # or the UI opens on the traces of language models


def serve_ui(study: StudyFolder, port: int, tell: Callable[[str], None]) -> None:
    """Until it is interrupted. The addresses are told once they answer."""
    _check_free(port)
    tell("Starting MLflow's UI. Ctrl-C stops it.")
    pages = _pages(study)

    from mlflow.cli import server

    from aliquot.tracking.client import local_uri

    lines = [f"{name:<6} http://{_HOST}:{port}/#/{page}" for name, page in pages.items()]
    Thread(target=_tell_when_up, args=(port, "\n".join(lines), tell), daemon=True).start()
    # MLflow's defaults start 16 processes for features that a study does not use.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    os.environ["MLFLOW_ENABLE_AI_GATEWAY"] = "false"
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # it logs an error for each file that it shows
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    options = ["--host", _HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    options += ["--backend-store-uri", local_uri(study), "--registry-store-uri", local_uri(study)]
    options += ["--default-artifact-root", local_artifacts(study)]
    server.main([*options, "--uvicorn-opts", "--log-level warning"], standalone_mode=False)


def _check_free(port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        cause = "is in use, perhaps by another `aliquot ui`"
        if error.errno != errno.EADDRINUSE:
            cause = f"cannot be opened ({os.strerror(error.errno or 0)})"
        raise InputError(f"Port {port} {cause}. Choose another with --port.") from None


def _pages(study: StudyFolder) -> dict[str, str]:
    from aliquot.tracking.registry import Registry
    from aliquot.tracking.run_table import VIEW, save_view

    registry = Registry(study)  # makes the store, or mends its paths after a move
    experiment = registry.client.get_experiment_by_name(registry.name)
    if experiment is None:
        raise InputError(f"{registry.name!r} has no run to show. Run `aliquot run` first.")
    save_view(registry.client, experiment.experiment_id)
    pages = {"Runs": f"experiments/{experiment.experiment_id}/runs?{_FOR_MODELS}&viewStateShareKey={VIEW}"}
    if registry.versions():
        pages["Model"] = f"models/{quote(registry.name, safe='')}?{_FOR_MODELS}"
    return pages


def _tell_when_up(port: int, text: str, tell: Callable[[str], None]) -> None:
    while True:
        try:
            socket.create_connection((_HOST, port)).close()
        except OSError:
            time.sleep(0.2)
        else:
            return tell(text)
