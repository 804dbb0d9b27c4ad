"""The hashes that tie a registered version to the data that made it."""

import json
from typing import Any

from aliquot.cohort.storage import load_names
from aliquot.runtime.store import digest, file_digest, files_digest, files_in
from aliquot.study.folder import StudyFolder
from aliquot.study.params import parse

DATA_TAG, CODE_TAG, LOCK_TAG = "aliquot.data", "aliquot.code", "aliquot.lock"
SAMPLES_TAG, EXTERNALS_TAG = "aliquot.samples", "aliquot.externals"


def lineage(study: StudyFolder) -> dict[str, str]:
    lock = study.root / "dvc.lock"
    return {
        LOCK_TAG: locked_result(parse(lock.read_bytes(), lock.name)) if lock.is_file() else "",
        DATA_TAG: files_digest(files_in(study.data), study.data),
        "aliquot.params": file_digest(study.params),
        CODE_TAG: study.code_stamp.read_text().strip(),
        SAMPLES_TAG: samples_hash(study),
        EXTERNALS_TAG: json.dumps(sorted(external_hashes(study).values())),
    }


def locked_result(lock: Any) -> str:
    """DVC's hashes of the data, the bundle and the metrics, as the report's stage last saw them."""
    stage = lock.get("stages", {}).get("report", {})
    hashes = {entry["path"]: entry.get("md5") for entry in stage.get("deps", []) + stage.get("outs", [])}
    return " ".join(str(hashes.get(path)) for path in ("data", "results/model", "results/metrics.json"))


def samples_hash(study: StudyFolder) -> str:
    """Stands for who is in the training cohort, without naming anyone."""
    patients, ids = load_names(study.cohort)
    return digest(patients.tolist(), ids.tolist(), file_digest(study.root / study.settings.data.path))


def external_hashes(study: StudyFolder) -> dict[str, str]:
    return {name: file_digest(study.root / path) for name, path in study.settings.data.external.items()}
