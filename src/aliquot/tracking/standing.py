"""Log and register a study's result, and say where that leaves it."""

import json
import os
from typing import NamedTuple

from aliquot.runtime.store import file_digest, files_in
from aliquot.study.folder import StudyFolder
from aliquot.study.repository import ever_committed
from aliquot.tracking.numbers import FOLDER, recorded_numbers
from aliquot.tracking.remembered import Remembered


class Standing(NamedTuple):
    number: str | None = None  # an experiment gets none
    is_new: bool = False
    is_champion: bool = False
    note: str = ""


def registered(study: StudyFolder) -> Standing:
    """If neither the result nor the registry has changed, without MLflow."""
    if "DVC_EXP_BASELINE_REV" in os.environ:
        return _registered_now(study, is_experiment=True)
    if (standing := _remembered(study).get()) is None:
        standing = _registered_now(study, is_experiment=False)
        if not standing.note:
            _remembered(study).put(standing._replace(is_new=False))
    return standing


def _remembered(study: StudyFolder) -> Remembered:
    folders = study.bundle, study.shareable_figures, study.cohort, study.root / FOLDER
    files = [study.metrics, study.shareable_report, study.code_stamp, study.params, study.root / ".gitignore"]
    files += [file for folder in folders for file in files_in(folder)]
    hashes = [(str(file), file_digest(file)) for file in files if file.is_file()]
    return Remembered(study, "standing", hashes)


def _registered_now(study: StudyFolder, is_experiment: bool) -> Standing:
    from aliquot.tracking.members import present_members, record_members
    from aliquot.tracking.registration import register
    from aliquot.tracking.registry import CHAMPION, RESULT_TAG, Registry
    from aliquot.tracking.runs import log_run

    registry = Registry(study)
    logged = log_run(registry)
    if is_experiment:
        return Standing()
    note = "" if registry.versions() else _lost_numbers(study)
    record_members(study, logged.data.tags[RESULT_TAG], present_members(study))
    number, is_new = register(registry, logged, json.loads(study.metrics.read_text(encoding="utf-8")))
    return Standing(number, is_new, registry.version_of(CHAMPION) == number, note or registry.absence())


def _lost_numbers(study: StudyFolder) -> str:
    """For a clone of a study whose results were committed without the record of their numbers."""
    metrics = study.metrics.relative_to(study.root).as_posix()
    if recorded_numbers(study) or not ever_committed(study.root, metrics):
        return ""
    return (
        f"git has earlier results, but {FOLDER}/ has no record of their numbers, so this number may be "
        f"another model's elsewhere. To find out, run `aliquot run` there, and commit and merge {FOLDER}/."
    )
