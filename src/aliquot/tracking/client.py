"""Connect to a study's MLflow store."""

import getpass
import logging
import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.version import VERSION
from platformdirs import user_cache_path
from sqlalchemy import URL

from aliquot.runtime.store import Store
from aliquot.study.folder import StudyFolder
from aliquot.tracking.location import has_local_store, local_artifacts, local_database, server_uri
from aliquot.tracking.races import SharingClient

_NOWHERE = "file:///nowhere/.aliquot/mlflow/artifacts"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def user() -> str:
    return os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()


def local_uri(study: StudyFolder) -> str:
    return _uri(local_database(study))


def connect(study: StudyFolder) -> MlflowClient:
    for chatty in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")  # the URL may hold a password
    if uri := server_uri():
        # MLflow's own defaults would wait four minutes for a server that is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        return SharingClient(uri, os.environ.get("MLFLOW_REGISTRY_URI") or uri)
    # A pooled connection would outlive a deleted store, and go on reading and writing it unseen.
    os.environ.setdefault("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
    database = local_database(study)
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name("lock")):  # writers can share a database, but not its creation
        if not has_local_store(study):
            _create(database)
        client = SharingClient(local_uri(study), local_uri(study))
        _follow_move(database, local_artifacts(study))
    return client


def _uri(database: Path) -> str:
    return str(URL.create("sqlite", database=str(database)))


def _create(database: Path) -> None:
    """Whole or not at all. Under a new name too, as MLflow sets up an address only once in a process."""
    # MLflow makes a store by replaying its migrations, which takes seconds. So the user's cache keeps one.
    empty_stores, key = Store(user_cache_path("aliquot") / "empty-stores"), f"mlflow-{VERSION}"
    with tempfile.TemporaryDirectory(dir=database.parent) as scratch:
        draft = Path(scratch, database.name)
        if content := empty_stores.get(key):
            draft.write_bytes(content)
        else:
            MlflowClient(_uri(draft), _uri(draft))
            with closing(sqlite3.connect(draft)) as connection, connection:
                connection.execute("PRAGMA secure_delete = ON")
                # Of the default experiment. `_follow_move` makes it each study's own.
                connection.execute("UPDATE experiments SET artifact_location = ?", [_NOWHERE])
            with suppress(OSError):  # a service's home may be read-only
                empty_stores.put(key, draft.read_bytes())
        draft.replace(database)


def _follow_move(database: Path, artifacts: str) -> None:
    """MLflow stores absolute paths, so a moved or copied study would read and write the original's files."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        stored = connection.execute(
            "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?",
            ["%/.aliquot/mlflow/artifacts"],
        )
        for former in {location for (location,) in stored} - {artifacts}:
            for table, column in _PATH_COLUMNS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"new": artifacts, "old": former},
                )
