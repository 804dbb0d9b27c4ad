"""Where a study's MLflow store is: on a server if MLFLOW_TRACKING_URI names one, or else in the study."""

import os
from pathlib import Path

from aliquot.study.folder import StudyFolder


def server_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def local_database(study: StudyFolder) -> Path:
    return study.private / "mlflow" / "mlflow.db"


def has_local_store(study: StudyFolder) -> bool:
    """SQLite leaves an empty file wherever it is asked to open a database that has been deleted."""
    database = local_database(study)
    return database.is_file() and database.stat().st_size > 0


def local_artifacts(study: StudyFolder) -> str:
    return local_database(study).with_name("artifacts").as_uri()
